// How the crop is, what is advised, and the device's health.
import { html } from "../vendor/htm-preact.js";
import { act, post, refresh, useApi } from "../shared/api.js";
import { Action } from "../shared/controls.js";
import { StoredFrame } from "../shared/frame.js";
import { DailyReport } from "../shared/report.js";
import { Card, Empty, Facts, Loaded } from "../shared/parts.js";
import { linkTo } from "../shared/place.js";
import { Advice, Figures, detailsOf, inShort } from "../shared/reading.js";
import { ago, counted, dateTime, duration, sentence } from "../shared/words.js";
import { Notices } from "./condition.js";
import { Mode, Trial } from "./mode.js";

function Crop({ state, camera, reading }) {
  const { advice, offline, health } = state;
  const old = offline || !camera.current;
  const title = reading && (old ? `Last reading, ${dateTime(reading.taken_at)}` : inShort(reading));
  return html`
    <${Card} name="first crop-now" title=${title} aside=${reading && html`<time class="quiet">${ago(reading.taken_at, state.at)}</time>`}>
      ${reading && html`<div class="stack ${old ? "old" : ""}"><${Figures} reading=${reading} /></div>`}
      ${offline
        ? html`<p class="reason"><b>The advice is not known.</b> If the device has stopped, its last advice expires by itself.</p>`
        : advice && html`<${Advice} advice=${advice} />`}
      ${!offline && health.mqtt_problem && html`<p class="notice marginal">The broker cannot be reached, so the controller hears nothing.</p>`}
    <//>`;
}

function Shot({ state, camera, reading }) {
  const frame = useApi(reading && `readings/${reading.id}`);
  const capture = () => act("command", { action: "capture", camera: camera.id });
  const origin = camera.simulated ? "A simulated leaf. " : camera.live ? "" : "A replay. ";
  const waiting = state.health.model === "loading" ? "The model is loading." : "It comes with the next picture.";
  return html`
    <${Card} name="shot">
      ${reading
        ? html`<div class=${state.offline || !camera.current ? "old" : ""}>
            <${Loaded} answer=${frame}>${(data) => html`<${StoredFrame} frame=${data} />`}<//>
          </div>`
        : html`<${Empty} title=${camera.reading ? "No reading of the new leaf yet" : "No reading yet"}>
            ${waiting}<br /><a href=${linkTo("setup")}>Set up the microscope</a>
          <//>`}
      <footer>
        <p class="quiet">${origin}${frame.data?.size && reading.status === "ok" && "Tap a stoma to see its day."}</p>
        <${Action} work=${capture} done="Taking a picture" disabled=${state.offline}>Measure now<//>
      </footer>
    <//>`;
}

function Health({ state: { health, logged_in } }) {
  const hottest = Math.max(...Object.values(health.temperatures_c));
  const rows = [
    ["Broker", health.mqtt_problem?.replace(/\[Errno .*?\] /, "") ?? "Connected", health.mqtt_problem && "marginal"],
    ["Waiting to be sent", health.outbox_depth && counted(health.outbox_depth, "message")],
    ["Model", health.model === "ready" ? `${health.model_hash} on ${health.provider}` : sentence(health.model)],
    ["Disk", `${(health.disk_free_mb / 1000).toFixed(1)} GB free`],
    ["Board", isFinite(hottest) && `${hottest.toFixed(0)} °C`],
    ["Running for", duration(health.uptime_s)],
  ];
  return html`
    <${Card} name="late" title="Health">
      <${Facts} rows=${rows} />
      ${logged_in && html`<${Action} work=${() => post("logout").then(refresh)}>Log out<//>`}
    <//>`;
}

export function Now(props) {
  const { state, camera } = props;
  const reading = camera.leaf_changed ? null : camera.reading;
  const details = detailsOf(camera.current && reading ? reading : {}, state.health.climate_missing);
  // What describes the device is left out while it does not answer, since nothing says that it still holds.
  const live = !state.offline;
  return html`
    ${live && html`<${Notices} ...${props} />`}
    <div class="column">
      <${Shot} ...${props} reading=${reading} />
      ${live && details.some(([, value]) => value) && html`<${Card} title="At that moment"><${Facts} rows=${details} /><//>`}
      ${live && html`<${Health} state=${state} />`}
    </div>
    <div class="column">
      <${Crop} ...${props} reading=${reading} />
      ${live && state.health.mode && html`<${Mode} ...${props} />`}
      ${live && state.health.trial && html`<${Trial} trial=${state.health.trial} />`}
      <${DailyReport} state=${state} camera=${camera} />
    </div>`;
}
