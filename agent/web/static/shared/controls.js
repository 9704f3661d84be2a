// Buttons, forms and sheets. Each shows that it is at work, and takes a double tap as one.
import { html, useEffect, useLayoutEffect, useRef, useState } from "../vendor/htm-preact.js";
import { sleep, toast } from "./api.js";
import { Card, IconButton } from "./parts.js";

export const DOUBLE_TAP_S = 0.35;

/** False for a moment after `subject` changes: a tap that comes so soon was aimed at what was there before. */
export function useSettled(subject = true) {
  const [settled, settle] = useState();
  useEffect(() => {
    const timer = setTimeout(settle, 1000 * DOUBLE_TAP_S, subject);
    return () => clearTimeout(timer);
  }, [subject]);
  return settled === subject;
}

/** `run(work, done)` does one piece of work at a time, and says how it went. */
function useAction(onProblem = (problem) => problem && toast(problem, true)) {
  const running = useRef(false);
  const [busy, setBusy] = useState(false);
  async function run(work, done) {
    if (running.current) return;
    setBusy((running.current = true));
    onProblem();
    try {
      await work();
      if (done) toast(done);
      await sleep(DOUBLE_TAP_S);
    } catch (error) {
      onProblem(error.message);
    }
    setBusy((running.current = false));
  }
  return [busy, run];
}

export function Action({ work, done, disabled, children, ...rest }) {
  const [busy, run] = useAction();
  return html`<button type="button" ...${rest} aria-busy=${String(busy)} disabled=${busy || disabled} onClick=${() => run(work, done)}>${children}</button>`;
}

/** `work` is given the fields. A failure is shown in the form, which keeps what was typed, or wherever the grower has gone. */
export function Form({ work, done, submit, disabled, beside, children }) {
  const [problem, setProblem] = useState();
  const form = useRef();
  const [busy, run] = useAction((problem) => (form.current ? setProblem(problem) : toast(problem, true)));
  function send(event) {
    event.preventDefault();
    if (!disabled) run(() => work(Object.fromEntries(new FormData(form.current)), form.current), done);
  }
  return html`
    <form class="stack" ref=${form} onSubmit=${send}>
      ${children}
      ${problem && html`<p class="notice poor" role="alert">${problem}</p>`}
      <div class="row even">${beside}<button class="primary" aria-busy=${String(busy)} disabled=${busy || disabled}>${submit}</button></div>
    </form>`;
}

export function Sheet({ title, onClose, children }) {
  const dialog = useRef();
  const settled = useSettled();
  useLayoutEffect(() => (dialog.current.showModal(), dialog.current.focus()), []);
  return html`
    <dialog tabindex="-1" class=${settled ? "" : "settling"} aria-label=${title} ref=${dialog} onclose=${onClose}
      onClick=${(event) => settled && event.target === dialog.current && onClose()}>
      <${Card} title=${title} aside=${html`<${IconButton} name="close" label="Close" onClick=${onClose} />`}>${children}<//>
    </dialog>`;
}

/** A form in a sheet. It stays a moment after its work, so that a second tap cannot land on what lies beneath. */
export function Question({ title, work, onClose, ...form }) {
  const thenClose = (fields) => work(fields).then(() => sleep(DOUBLE_TAP_S)).then(onClose);
  return html`<${Sheet} title=${title} onClose=${onClose}><${Form} ...${form} work=${thenClose} /><//>`;
}
