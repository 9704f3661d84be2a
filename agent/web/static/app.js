// The shell: logging in, noticing that the device is silent, and choosing a camera and a view.
import { html, render, useEffect, useState } from "./vendor/htm-preact.js";
import { History } from "./history/view.js";
import { Status } from "./now/condition.js";
import { Now } from "./now/view.js";
import { Settings, Unfinished } from "./settings/view.js";
import { Setup } from "./setup/view.js";
import { post, refresh, useApi } from "./shared/api.js";
import { Form } from "./shared/controls.js";
import { FilmStrip } from "./shared/frame.js";
import { Card, Icon, Loaded } from "./shared/parts.js";
import { go, linkTo, usePlace } from "./shared/place.js";
import { clockTime, counted, duration, setZone } from "./shared/words.js";
import { useUnsaved } from "./teach/labels.js";
import { Teach } from "./teach/view.js";

// Each is given the device's `state`, the chosen `camera`, and the `place` in the address.
const VIEWS = { now: ["Now", Now], history: ["History", History], teach: ["Teach", Teach], setup: ["Set-up", Setup], settings: ["Settings", Settings] };
const POLL_S = 3;
const SILENT_S = 8;

function Toast() {
  const [message, setMessage] = useState();
  useEffect(() => addEventListener("toast", (event) => setMessage(event.detail)), []);
  useEffect(() => {
    const timer = setTimeout(setMessage, message?.bad ? 10_000 : 3000);
    return () => clearTimeout(timer);
  }, [message]);
  return html`<div role="status">${message && html`<p class="toast ${message.bad ? "bad" : ""}">${message.text}</p>`}</div>`;
}

const Login = () => html`
  <main class="login">
    <img src="static/icon.svg" alt="" width="56" />
    <${Card} title="Stomata">
      <${Form} submit="Log in" work=${(fields) => post("login", fields).then(refresh)}>
        <label>Password <input name="password" type="password" autocomplete="current-password" required /></label>
      <//>
    <//>
  </main>`;

/** The device's last word, with a clock that runs on when it falls silent. */
function useDevice() {
  const answer = useApi("now", { every: POLL_S });
  const [, tick] = useState();
  useEffect(() => void setInterval(() => tick({}), 1000), []);
  const [applying, setApplying] = useState(false); // new settings, which silence it for a moment
  useEffect(() => addEventListener("applying", (event) => setApplying(event.detail)), []);
  const { data, error, received } = answer;
  if (!data) return answer;
  const silence = (Date.now() - received) / 1000;
  const at = new Date(Date.parse(data.at) + 1000 * silence).toISOString();
  return { error, data: { ...data, at, heard: data.at, silence, offline: !applying && (Boolean(error) || silence > SILENT_S) } };
}

function Header({ state, camera, view, error }) {
  const unsaved = useUnsaved().length;
  return html`
    <header class="top">
      <h1><img src="static/icon.svg" alt="" width="26" /><span>${state.device}</span></h1>
      ${state.cameras.length > 1 &&
      html`<select aria-label="Camera" value=${camera.id} onChange=${(event) => go({ camera: event.target.value, frame: null, at: null })}>
        ${state.cameras.map(({ id }) => html`<option value=${id}>${id}</option>`)}
      </select>`}
      <nav>
        ${Object.entries(VIEWS).map(
          ([name, [title]]) => html`<a href=${linkTo(name)} aria-current=${name === view ? "page" : null}><${Icon} name=${name} />${title}</a>`,
        )}
      </nav>
      <${Status} state=${state} camera=${camera} />
      ${state.offline &&
      html`<p class="notice poor">
        <b role="alert">${error?.message ?? "The device does not answer."}</b>
        What you see is from ${clockTime(state.heard)}, ${duration(state.silence)} ago. Check its power and your network.
        ${unsaved > 0 && ` Keep this page open: ${counted(unsaved, "change")} to labels will be sent when it answers.`}
      </p>`}
    </header>`;
}

function App() {
  const answer = useDevice();
  const place = usePlace();
  const { data: state, error } = answer;
  const view = Object.hasOwn(VIEWS, place.view) ? place.view : "now";
  useEffect(() => void scrollTo(0, 0), [view]);
  if (error?.status === 401) return html`<${Login} />`;
  if (!state) return html`<main class="login"><${Loaded} answer=${answer} /></main>`;

  setZone(state.zone);
  document.title = `${state.device} · Stomata`;
  const camera = state.cameras.find(({ id }) => id === place.camera) ?? state.cameras[0];
  return html`
    <${Header} state=${state} camera=${camera} view=${view} error=${error} />
    <main class=${view}>
      ${["now", "setup"].includes(view) && html`<${Unfinished} camera=${camera} />`}
      <${VIEWS[view][1]} key=${camera.id} state=${state} camera=${camera} place=${place} />
    </main>
    ${place.film && html`<${FilmStrip} place=${place} />`}`;
}

render(html`<${App} /><${Toast} />`, document.body.appendChild(document.createElement("div")));
