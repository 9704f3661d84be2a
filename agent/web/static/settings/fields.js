// A form over keys of the config. It sends only what was changed, and waits until the device runs with it.
import { html, useState } from "../vendor/htm-preact.js";
import { post, refresh, sleep } from "../shared/api.js";
import { Form } from "../shared/controls.js";

const TRIED_WITHIN_S = 60;
const BACK_WITHIN_S = 90;

const ask = (path) => fetch(`api/${path}`, { signal: AbortSignal.timeout(5000) }).then((answer) => answer.json()).catch(() => ({}));

/** The device starts afresh with new settings, and is silent for a moment. */
export async function save(path, body) {
  await post(`actions/${path}`, body, { deadline: TRIED_WITHIN_S });
  dispatchEvent(new CustomEvent("applying", { detail: true }));
  try {
    for (const giveUpAt = Date.now() + 1000 * BACK_WITHIN_S; (await ask("settings")).applying !== false; await sleep(0.4))
      if (Date.now() > giveUpAt) throw new Error("The settings are saved, but the device has not answered since.");
    const undone = (await ask("now")).health?.faults.find(({ code }) => code === "settings_undone");
    await refresh();
    if (undone && path === "settings") throw new Error(undone.message);
  } finally {
    dispatchEvent(new CustomEvent("applying", { detail: false }));
  }
}

/** Its one child is a function of the form's state. `amend` may add to the request. */
export function Settings({ values, submit = "Save", always = [], amend = (body) => body, children }) {
  const [changed, setChanged] = useState({});
  const set = (more) => setChanged((old) => ({ ...old, ...more }));
  const now = { ...values, ...changed };
  const work = (fields) => save("settings", amend({ values: { ...Object.fromEntries(always.map((key) => [key, now[key]])), ...changed } }, fields));
  return html`<${Form} submit=${submit} done="Saved" work=${work}>${children({ now, set })}<//>`;
}

export const Text = ({ form: { now, set }, name, label, ...rest }) => html`
  <label>${label}
    <input name=${name} autocapitalize="none" autocomplete="off" spellcheck=${false} ...${rest} value=${now[name] ?? ""} onInput=${({ target }) => set({ [name]: target.value })} />
  </label>`;

/** What is typed is left alone, since "1." and "-" are on the way to a number. */
export const Amount = ({ form: { now, set }, name, label, ...rest }) => html`
  <label>${label}
    <input name=${name} type="number" step="any" ...${rest} ref=${(input) => input && input !== document.activeElement && (input.value = now[name] ?? "")}
      onInput=${({ target }) => set({ [name]: target.value === "" ? null : target.valueAsNumber })} />
  </label>`;

export const Choice = ({ form: { now, set }, name, label, options, onChange = (value) => set({ [name]: value }), value = now[name], ...rest }) => html`
  <label>${label}
    <select name=${name} ...${rest} value=${value ?? ""} onChange=${({ target }) => onChange(target.value)}>
      ${Object.entries(options).map(([key, text]) => html`<option key=${key} value=${key}>${text}</option>`)}
    </select>
  </label>`;

export const Switch = ({ form: { now, set }, name, label }) =>
  html`<button type="button" class="check" role="checkbox" aria-checked=${String(now[name])} onClick=${() => set({ [name]: !now[name] })}>${label}</button>`;
