// What came of the teaching that left this model running.
import { html } from "../vendor/htm-preact.js";
import { Card } from "../shared/parts.js";
import { counted, dateTime, percent } from "../shared/words.js";

const Comparison = ({ title, result }) => html`
  <div class="comparison">
    <span>${title}</span>
    <b>${percent(result.before)}${result.after != null && ` → ${percent(result.after)}`}</b>
    <p class="quiet">${result.note}</p>
  </div>`;

const titleOf = ({ kept, finding, reading }) =>
  !kept ? "Nothing got better" : finding.kept || reading.kept ? "The model got better" : "An earlier teaching was dropped";

export function Report({ report }) {
  return html`
    <${Card} name="report" title=${titleOf(report)} aside=${html`<time class="quiet">${dateTime(report.at)}</time>`}>
      <p>${report.summary} ${!report.kept && "Grade more pores, at other times of day, and teach again."}</p>
      <p class="quiet">Untaught → taught, from ${counted(report.frames, "frame")} in ${Math.ceil(report.seconds)} s.</p>
      <${Comparison} title="Finds the stomata, and nothing else" result=${report.finding} />
      <${Comparison} title="Tells open from closed" result=${report.reading} />
      ${Object.entries(report.checks).map(([camera, passed]) => html`
        <p class="notice ${passed ? "good" : "poor"}">
          ${camera} ${passed ? "agreed with your labels, so advice may rely on it." : "contradicted your labels, so advice will not rely on it."}
        </p>`)}
      ${report.shifts.length > 0 &&
      html`<table>
        <thead><tr><th>Open, on stored frames</th><th>Before</th><th>After</th></tr></thead>
        <tbody>
          ${report.shifts.map(({ camera, taken_at, before, after }) => html`
            <tr><td>${dateTime(taken_at)} <span class="quiet">${camera}</span></td><td>${percent(before)}</td><td>${percent(after)}</td></tr>`)}
        </tbody>
      </table>`}
    <//>`;
}
