// Whether advice is sent, how near the camera is to being trusted, and what a trial has shown.
import { html } from "../vendor/htm-preact.js";
import { act } from "../shared/api.js";
import { Question } from "../shared/controls.js";
import { Card, Facts, Meter, Segments } from "../shared/parts.js";
import { go, leave } from "../shared/place.js";
import { MODES, counted, dateTime, percent, signed } from "../shared/words.js";

const MEANINGS = {
  observe: "Advice is shown here, and the controller is asked for no change.",
  trial: "Advice is sent on a random half of the days, so that you can see whether it helps.",
  advise: "Advice is sent to the controller every day.",
};
const TEST = "A small, marked change is sent for five minutes, whatever the mode. Watch whether the controller follows it.";
const VERDICTS = { too_early: ["", "Too early to say"], helps: ["good", "Advice helps"], harms: ["poor", "Advice does harm"], no_clear_effect: ["marginal", "No clear effect"] };
// A name, the factor to the unit shown, and the decimals.
const MEASURES = {
  closure_hours: ["Hours closed", 1, 1],
  opening: ["Opening, % of normal", 100, 0],
  vpd_kpa: ["VPD, kPa", 1, 2],
  humidity_pct: ["Humidity, %", 1, 0],
  temperature_c: ["Temperature, °C", 1, 1],
};

function Trust({ id, trust }) {
  if (trust.trusted) return html`<p class="quiet">${id} is trusted, by ${trust.by.join(" and ")}.</p>`;
  return html`
    <div class="progress"><span>Trust in ${id}</span><b>${percent(trust.progress)}</b><${Meter} share=${trust.progress} /></div>
    <p class="quiet">${trust.likely_at ? `Likely to be trusted by ${dateTime(trust.likely_at)}.` : `Not trusted: ${trust.lacks}.`}</p>`;
}

export function Mode({ state: { health, advice }, place }) {
  const asked = Object.hasOwn(MODES, place.ask) && place.ask;
  const command = (action) => ({ work: () => act("command", { action }), onClose: () => leave("ask") });
  const readiness = health.ready ? "A camera is trusted, so advice is ready to be sent." : "No camera is trusted yet, so no mode sends any change.";
  const limit = advice?.vpd_limit_kpa;
  return html`
    <${Card} name="mode" title="Sending advice">
      <${Segments} label="Mode" options=${MODES} value=${health.mode} onChange=${(ask) => go({ ask })} />
      <p>${MEANINGS[health.mode]}</p>
      ${(health.mode === "observe" || !health.ready) && html`<p class="notice ${health.ready ? "good" : ""}">${readiness}</p>`}
      ${Object.entries(health.trust).map(([id, trust]) => html`<${Trust} id=${id} trust=${trust} />`)}
      <${Facts} rows=${[["This crop stays open up to", limit && `${limit.toFixed(2)} kPa, or ${advice.humidity_deficit_limit_g_m3.toFixed(1)} g/m³`]]} />
      <button onClick=${() => go({ ask: "test" })}>Test the wiring</button>
      ${asked &&
      html`<${Question} title="Switch to ${MODES[asked]}?" submit="Switch to ${MODES[asked]}" ...${command(asked)}>
        <p>${MEANINGS[asked]} ${asked !== "observe" && !health.ready && readiness}</p>
      <//>`}
      ${place.ask === "test" && html`<${Question} title="Test the wiring?" submit="Send the test" ...${command("test_advice")}><p>${TEST}</p><//>`}
    <//>`;
}

export function Trial({ trial }) {
  const [level, verdict] = VERDICTS[trial.verdict];
  function row([key, [name, factor, decimals]]) {
    if (!trial.measures[key]) return null;
    const { advised, control, difference, low, high } = trial.measures[key];
    const [plain, change] = [(value) => (factor * value).toFixed(decimals), (value) => signed(factor * value, "", decimals)];
    return html`<tr>
      <td>${name}</td><td>${plain(advised)}</td><td>${plain(control)}</td>
      <td>${change(difference)}${low != null && html`<small>${change(low)} to ${change(high)}</small>`}</td>
    </tr>`;
  }
  return html`
    <${Card} name="trial" title="Trial" aside=${html`<span class="quiet">${counted(trial.pairs, "pair")} of days</span>`}>
      <p class="notice ${level}"><b>${verdict}</b>${trial.text}</p>
      ${Object.keys(trial.measures).length > 0 &&
      html`<table>
        <thead><tr><th>By day</th><th>With advice</th><th>Without</th><th>Difference<small>95% interval</small></th></tr></thead>
        <tbody>${Object.entries(MEASURES).map(row)}</tbody>
      </table>`}
      ${trial.today && html`<p class="quiet">Today is a day ${trial.today === "advised" ? "with" : "without"} advice.</p>`}
    <//>`;
}
