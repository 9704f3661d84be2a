// The shell: logging in, choosing a camera and a view.
import { html, render, useEffect, useState } from "./vendor/htm-preact.js";
import { post, useApi } from "./api.js";
import { History } from "./history.js";
import { Now } from "./now.js";
import { Card, Icon, Segments, submitted } from "./parts.js";
import { Setup } from "./setup.js";
import { Teach } from "./teach.js";
import { counted, setZone } from "./words.js";

const VIEWS = { now: ["Now", Now], history: ["History", History], teach: ["Teach", Teach], setup: ["Set-up", Setup] };

function useEvent(name, read, initial) {
  const [value, setValue] = useState(initial);
  useEffect(() => {
    const listener = (event) => setValue(read(event));
    addEventListener(name, listener);
    return () => removeEventListener(name, listener);
  }, []);
  return [value, setValue];
}

function Toast() {
  const [message, setMessage] = useEvent("toast", (event) => event.detail);
  useEffect(() => {
    const timer = setTimeout(setMessage, message?.bad ? 8000 : 3000);
    return () => clearTimeout(timer);
  }, [message]);
  return html`<div role="status">${message && html`<p class="toast ${message.bad ? "bad" : ""}">${message.text}</p>`}</div>`;
}

function Login({ onDone }) {
  const [problem, setProblem] = useState();
  const send = submitted((fields) => post("login", fields).then(onDone, (error) => setProblem(error.message)));
  return html`
    <main class="login">
      <img src="static/icon.svg" alt="" width="56" />
      <${Card} title="Stomata">
        <form class="stack" onSubmit=${send}>
          <label>Password <input name="password" type="password" autocomplete="current-password" required /></label>
          ${problem && html`<p class="notice poor" role="alert">${problem}</p>`}
          <button class="primary">Log in</button>
        </form>
      <//>
    </main>`;
}

function App() {
  const { data: state, error, reload } = useApi("now", { every: 3 });
  const [hash] = useEvent("hashchange", () => (scrollTo(0, 0), location.hash), location.hash);
  const [chosen, choose] = useState(sessionStorage.camera);
  if (error?.status === 401) return html`<${Login} onDone=${reload} />`;
  if (!state) return error ? html`<main><p class="notice poor">${error.message}</p></main>` : null;

  setZone(state.zone);
  document.title = `${state.device} · Stomata`;
  const view = Object.hasOwn(VIEWS, hash.slice(1)) ? hash.slice(1) : "now";
  const camera = state.cameras.find(({ id }) => id === chosen) ?? state.cameras[0];
  const cameras = Object.fromEntries(state.cameras.map(({ id }) => [id, id]));
  const { faults } = state.health;
  const [level, summary] = error
    ? ["poor", "Offline"]
    : faults.length
      ? [faults.some(({ severity }) => severity === "critical") ? "poor" : "marginal", counted(faults.length, "alert")]
      : state.health.paused.includes(camera.id)
        ? ["marginal", "Paused"]
        : ["good", "Running"];
  return html`
    <header class="top">
      <h1><img src="static/icon.svg" alt="" width="26" /><span>${state.device}</span></h1>
      <nav>
        ${Object.entries(VIEWS).map(
          ([name, [title]]) =>
            html`<a href="#${name}" aria-current=${name === view ? "page" : null}><${Icon} name=${name} />${title}</a>`,
        )}
      </nav>
      <a class="pill ${level}" href="#now">${summary}</a>
    </header>
    <main class=${view}>
      ${error && html`<p class="notice poor wide" role="alert">${error.message} What you see may be out of date.</p>`}
      ${state.cameras.length > 1 &&
      html`<div class="wide cameras">
        <${Segments} label="Camera" options=${cameras} value=${camera.id} onChange=${(id) => choose((sessionStorage.camera = id))} />
      </div>`}
      <${VIEWS[view][1]} key=${camera.id} state=${state} camera=${camera} refresh=${reload} />
    </main>
    <${Toast} />`;
}

render(html`<${App} />`, document.body.appendChild(document.createElement("div")));
