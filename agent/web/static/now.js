// The newest reading, the advice and the device's health.
import { html } from "./vendor/htm-preact.js";
import { act, useApi } from "./api.js";
import { StoredFrame } from "./frame.js";
import { Card, Empty, Facts } from "./parts.js";
import { STATES, STATUSES, ago, counted, percent, sentence, signed } from "./words.js";

export function Ratio({ reading }) {
  const { open_ratio: ratio, open_ratio_low: low, open_ratio_high: high, open_ratio_change: change } = reading;
  if (ratio == null) {
    return html`
      <p class="figure none">No ratio</p>
      <p>${STATUSES[reading.status]}. <a href="#setup">Check the set-up</a></p>`;
  }
  const { closed, sopen, mopen, lopen, unreadable } = reading;
  const grades = Object.entries({ closed, sopen, mopen, lopen, open: reading.open - sopen - mopen - lopen, unreadable });
  return html`
    <div class="headline">
      <p class="figure">${Math.round(100 * ratio)}<small>% open</small></p>
      <p class="quiet">${percent(low)} to ${percent(high)}<br />95% interval</p>
    </div>
    <div class="grades" aria-hidden="true">
      ${grades.map(([state, count]) => count > 0 && html`<i class=${state} style=${{ flexGrow: count }}></i>`)}
    </div>
    <ul class="legend">
      ${grades.map(([state, count]) => (count > 0 || state !== "open") && html`<li class=${state}>${STATES[state]} <b>${count}</b></li>`)}
    </ul>
    ${change != null &&
    html`<p class="quiet">
      ${change ? signed(Math.round(100 * change), " points") : "No change"} since the frame before, on the same ${reading.followed} pores.
    </p>`}`;
}

export function Offsets({ advice }) {
  const levers = [
    ["Light", advice.light_offset_pct, "%"],
    ["Temperature", advice.temperature_offset_c, " °C"],
    ["Humidity", advice.humidity_offset_pct, " pts"],
  ];
  return html`
    <p class="reason">${advice.reason}${advice.observed_only ? " (Observed only: nothing was sent.)" : ""}</p>
    <dl class="tiles">
      ${levers.map(([name, value, unit]) => html`<div class=${value ? "active" : ""}><dt>${name}</dt><dd>${value ? signed(value, unit) : "Hold"}</dd></div>`)}
    </dl>`;
}

export const climateOf = (reading) =>
  [
    ["Temperature", reading.temperature_c?.toFixed(1), " °C"],
    ["Humidity", reading.humidity_pct?.toFixed(0), "%"],
    ["VPD", reading.vpd_kpa?.toFixed(2), " kPa"],
    ["Light", reading.light_umol?.toFixed(0), " µmol/m²/s"],
    ["CO₂", reading.co2_ppm?.toFixed(0), " ppm"],
    ["Stomata", reading.density_per_mm2?.toFixed(0), " per mm²"],
  ].map(([name, value, unit]) => [name, value && value + unit]);

function Health({ health, camera }) {
  const trust = health.trust?.[camera.id];
  const model = health.model === "ready" ? `${health.model_hash} on ${health.provider}` : sentence(health.model);
  const hottest = Math.max(...Object.values(health.temperatures_c));
  const hours = health.uptime_s / 3600;
  const rows = [
    ["Camera", trust && (trust.trusted ? `Trusted, by ${trust.by.join(" and ")}` : `Not trusted: ${trust.lacks}`)],
    ["Broker", health.mqtt_problem?.replace(/\[Errno .*?\] /, "") ?? "Connected"],
    ["Waiting to be sent", health.outbox_depth && counted(health.outbox_depth, "message")],
    ["Model", model],
    ["Disk", `${(health.disk_free_mb / 1000).toFixed(1)} GB free`],
    ["Board", isFinite(hottest) && `${hottest.toFixed(0)} °C`],
    ["Running for", hours < 2 ? `${Math.round(60 * hours)} min` : hours < 48 ? `${Math.round(hours)} h` : `${Math.round(hours / 24)} days`],
  ];
  return html`<${Card} title="Health"><${Facts} rows=${rows} /><//>`;
}

export function Now({ state, camera }) {
  const { reading } = camera;
  const { data: frame } = useApi(reading && `readings/${reading.id}`);
  const capture = () => act("command", { action: "capture", camera: camera.id }, "Taking a picture");
  const origin = camera.simulated ? "A simulated leaf. " : camera.live ? "" : "A replay. ";
  const climate = reading ? climateOf(reading) : [];
  const waiting = state.health.model === "loading" ? "The model is loading." : "The first picture is on its way.";
  return html`
    ${state.health.faults.toSorted((a, b) => (b.severity === "critical") - (a.severity === "critical")).map(
      ({ code, camera: source, severity, message }) => html`
        <p class="notice wide ${severity === "critical" ? "poor" : "marginal"}">
          <b>${sentence(code)}${source && ` · ${source}`}</b>${message}
        </p>`,
    )}
    <div class="column">
      <${Card} name="shot">
        ${frame
          ? html`<${StoredFrame} frame=${frame} />`
          : html`<${Empty} title=${reading ? "" : "No reading yet"}>${!reading && html`${waiting}<br /><a href="#setup">Set up the microscope</a>`}<//>`}
        <footer>
          <p class="quiet">${origin}${frame?.size && reading.total > 0 && "Tap a stoma to see its day."}</p>
          <button onClick=${capture}>Measure now</button>
        </footer>
      <//>
      ${climate.some(([, value]) => value) && html`<${Card} name="late" title="At that moment"><${Facts} rows=${climate} /><//>`}
    </div>
    <div class="column">
      ${reading &&
      html`<${Card} name="first" title="Stomata" aside=${html`<time class="quiet">${ago(reading.taken_at, state.at)}</time>`}>
        <${Ratio} reading=${reading} />
      <//>`}
      ${state.advice && html`<${Card} title="Advice"><${Offsets} advice=${state.advice} /><//>`}
      <div class="late"><${Health} health=${state.health} camera=${camera} /></div>
    </div>`;
}
