// Whether a camera is measuring, in words. The daemon says which condition holds.
import { html } from "../vendor/htm-preact.js";
import { Action } from "../shared/controls.js";
import { act } from "../shared/api.js";
import { linkTo } from "../shared/place.js";
import { counted, sentence } from "../shared/words.js";

const CONDITIONS = {
  measuring: ["good", "Running"],
  waiting: ["marginal", "Starting"],
  new_leaf: ["marginal", "New leaf"],
  paused: ["marginal", "Paused"],
  overdue: ["marginal", "No recent reading"],
  refused: ["marginal", "Not measuring"],
};
const LEVELS = { critical: "poor", warning: "marginal", info: "good" };

/** In the header of every view. Alerts never hide a camera's condition. */
export function Status({ state, camera }) {
  const faults = state.health.faults.filter(({ severity }) => severity !== "info");
  const alerts = [faults.some(({ severity }) => severity === "critical") ? "poor" : "marginal", counted(faults.length, "alert")];
  const pills = state.offline
    ? [["poor", "Offline"]]
    : [(camera.condition !== "measuring" || !faults.length) && CONDITIONS[camera.condition], faults.length > 0 && alerts];
  return html`<a class="status" href=${linkTo("now")}>${pills.map((pill) => pill && html`<span class="pill ${pill[0]}">${pill[1]}</span>`)}</a>`;
}

export function Notices({ state, camera }) {
  const order = Object.keys(LEVELS);
  const faults = state.health.faults.toSorted((a, b) => order.indexOf(a.severity) - order.indexOf(b.severity));
  const resume = () => act("command", { action: "resume", camera: camera.id });
  return html`
    ${camera.condition === "paused" &&
    html`<div class="notice marginal wide row spread">
      <p><b>${camera.id} is paused</b>It takes no pictures, and gives no advice.</p><${Action} work=${resume}>Resume<//>
    </div>`}
    ${faults.map(({ code, camera: source, severity, message }) => html`
      <details key=${code + source} class="notice wide ${LEVELS[severity]}" open=${severity === "critical"}>
        <summary><b>${sentence(code)}${source && ` · ${source}`}</b></summary>${message}
      </details>`)}`;
}
