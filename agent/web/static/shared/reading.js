// A reading's figures, and advice.
import { html } from "../vendor/htm-preact.js";
import { Meter } from "./parts.js";
import { linkTo } from "./place.js";
import { STATUSES, percent, signed } from "./words.js";

const BY_OPENING = [[0.75, "Pores are wide open"], [0.45, "Pores are partly closed"], [0.15, "Pores are mostly closed"], [-Infinity, "Pores are shut"]];
const BY_RATIO = [[0.67, "Most stomata are open"], [0.33, "Some stomata are closed"], [-Infinity, "Most stomata are closed"]];
// With any other cause, to advise nothing is no sign that all is well.
const ALL_IS_WELL = ["comfortable", "night", "dawn", "high_co2"];
const WITHHELD = ["observing", "control_day"];

/** How the leaf is, in a few words. */
export function inShort({ status, relative_opening: opening, open_ratio: ratio }) {
  if (status !== "ok") return STATUSES[status];
  return (opening == null ? BY_RATIO : BY_OPENING).find(([least]) => (opening ?? ratio) >= least)[1];
}

export function Figures({ reading }) {
  const { relative_opening: opening, relative_opening_error: error, open_ratio: ratio, mean_pore_width_um: width } = reading;
  if (reading.status !== "ok") {
    return html`<p>This frame gives no measurement. <a href=${linkTo("setup")}>Check the set-up</a></p>`;
  }
  const interval = `${percent(reading.open_ratio_low)} to ${percent(reading.open_ratio_high)}`;
  const wide = width == null ? "" : `Pores are ${width.toFixed(1)} µm wide. `;
  const [share, unit, range, more] =
    opening == null
      ? [ratio, "% open", interval, `${wide}${reading.mean_pore_width_px == null ? "" : "How wide they can open is not yet known."}`]
      : [opening, "% of their widest", error != null && `${percent(Math.max(0, opening - 1.96 * error))} to ${percent(opening + 1.96 * error)}`, `${wide}${percent(ratio)} of stomata are open.`];
  return html`
    <div class="headline">
      <p class="figure">${Math.round(100 * share)}<small>${unit}</small></p>
      ${range && html`<p class="quiet">${range}<br />95% interval</p>`}
    </div>
    <${Meter} share=${share} />
    ${more && html`<p class="quiet">${more}</p>`}`;
}

export function Advice({ advice }) {
  const levers = [
    ["Light", advice.light_offset_pct, "%"],
    ["Temperature", advice.temperature_offset_c, " °C"],
    ["Humidity", advice.humidity_offset_pct, " pts"],
  ];
  if (!levers.some(([, value]) => value)) {
    const gist = ALL_IS_WELL.includes(advice.cause) ? "No change is needed." : WITHHELD.includes(advice.cause) ? "Advice, not sent." : "No advice.";
    return html`<p class="reason"><b>${gist}</b> ${advice.reason}</p>`;
  }
  return html`
    <p class="reason"><b>${advice.observed_only ? "Advice, not sent." : "Advice."}</b> ${advice.reason}</p>
    <dl class="tiles">
      ${levers.map(([name, value, unit]) => html`<div class=${value ? "active" : ""}><dt>${name}</dt><dd>${value ? signed(value, unit) : "As set"}</dd></div>`)}
    </dl>`;
}

/** Rows for `Facts`. `missing` says why a sensor gives no value. */
export function detailsOf(reading, missing = {}) {
  const row = (name, value, digits, unit, sensor) =>
    missing[sensor] ? [name, `No value: ${missing[sensor]}`, "marginal"] : [name, value != null && value.toFixed(digits) + unit];
  const change = reading.open_ratio_change;
  return [
    row("Temperature", reading.temperature_c, 1, " °C", "temperature"),
    row("Humidity", reading.humidity_pct, 0, "%", "humidity"),
    row("VPD", reading.vpd_kpa, 2, " kPa"),
    row("Light", reading.light_umol, 0, " µmol/m²/s", "light"),
    row("CO₂", reading.co2_ppm, 0, " ppm", "co2"),
    row("Leaf temperature", reading.leaf_temperature_c, 1, " °C", "leaf_temperature"),
    row("Grow lamps", null, 0, "", "lamps"),
    row("Stomata", reading.density_per_mm2, 0, " per mm²"),
    ["Open, since the frame before", change != null && (change ? signed(Math.round(100 * change), " points") : "No change")],
  ];
}
