// Labelling, teaching, and what came of it.
import { html, useEffect, useState } from "./vendor/htm-preact.js";
import { act, useApi } from "./api.js";
import { Checker, Grader } from "./labelling.js";
import { Card, Empty, Segments } from "./parts.js";
import { counted, dateTime, percent } from "./words.js";

const FRAMES_WANTED = 5;
const LABELS_WANTED = 30;

const Progress = ({ label, count, wanted, tone }) => html`
  <div class="progress" style=${{ "--tone": `var(--${tone})` }}>
    <span>${label}</span><b>${count}<small>${count < wanted && ` of ${wanted}`}</small></b>
    <div class="meter"><i style=${{ width: `${Math.min(100, (100 * count) / wanted)}%` }}></i></div>
  </div>`;

const Comparison = ({ title, result }) => html`
  <div class="comparison">
    <span>${title}</span>
    <b>${result.before == null ? "–" : percent(result.before)}${result.after != null && ` → ${percent(result.after)}`}</b>
    <p class="quiet">${result.note}</p>
  </div>`;

function Report({ report }) {
  const title = report.undone ? "Undone" : report.kept ? "The model got better" : "Last teaching";
  return html`
    <${Card} name="report" title=${title} aside=${html`<time class="quiet">${dateTime(report.at)}</time>`}>
      ${!report.undone && html`<p>${report.summary}</p>`}
      <p class="quiet">Untaught → taught, from ${counted(report.frames, "frame")} in ${Math.ceil(report.seconds)} s.</p>
      <${Comparison} title="Finding stomata (F1)" result=${report.finding} />
      <${Comparison} title="Open or closed" result=${report.reading} />
      ${!report.undone &&
      Object.entries(report.checks).map(([camera, passed]) => html`
        <p class="notice ${passed ? "good" : "poor"}">
          ${camera} ${passed ? "agrees with your labels, so advice may rely on it." : "contradicts your labels, so advice will not rely on it."}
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

function Labelling({ camera, mode, onSaved, onMore }) {
  const { data, error } = useApi(`cameras/${camera.id}/to-label`);
  if (!data) return html`<${Empty}>${error?.message}<//>`;
  if (!data.frames.length) {
    return html`<${Empty} title="No frames to label yet">They appear once the microscope has taken a picture.<//>`;
  }
  if (mode === "crops") return html`<${Grader} crops=${data.crops} onSaved=${onSaved} onMore=${onMore} />`;
  return html`<${Checker} frames=${data.frames} onSaved=${onSaved} />`;
}

export function Teach({ camera }) {
  const [mode, setMode] = useState("crops");
  const [round, setRound] = useState(0);
  const [every, setEvery] = useState(10);
  const [asking, setAsking] = useState(false);
  const { data: teaching, reload } = useApi("teaching", { every });
  useEffect(() => setEvery(teaching?.running ? 1 : 10), [teaching?.running]);
  useEffect(() => setAsking(false), [teaching]);
  if (!teaching) return null;

  const { labels, report, problem } = teaching;
  const running = teaching.running || asking;
  const ask = (path, done) => (setAsking(true), act(path, {}, done).then(reload));
  return html`
    <div class="column">
      <${Card}>
        <${Segments} label="What to label" options=${{ crops: "Grade pores", frames: "Check frames" }} value=${mode} onChange=${setMode} />
        <${Labelling} key=${[mode, round, !camera.reading].join()} camera=${camera} mode=${mode} onSaved=${reload} onMore=${() => setRound(round + 1)} />
      <//>
    </div>
    <div class="column">
      <${Card} title="Teach it this crop">
        <${Progress} label="Open pores" count=${labels.open} wanted=${LABELS_WANTED} tone="mopen" />
        <${Progress} label="Closed pores" count=${labels.closed} wanted=${LABELS_WANTED} tone="closed" />
        <${Progress} label="Checked frames" count=${labels.complete_frames} wanted=${FRAMES_WANTED} tone="accent" />
        ${problem && !running && html`<p class="notice poor" role="alert">${problem}</p>`}
        <button class="primary ${running ? "working" : ""}" disabled=${running || !labels.frames} onClick=${() => ask("teach")}>
          ${running ? "Working…" : "Teach now"}
        </button>
        ${teaching.taught &&
        html`<button disabled=${running} onClick=${() => ask("undo-teaching", "Undone. Your labels are kept.")}>Undo the last teaching</button>`}
        <p class="quiet">
          The new model is kept only if it does better.
          ${labels.frames > 0 && html` Download your labels as <a href="api/labels.zip?format=coco">COCO</a> or <a href="api/labels.zip?format=yolo">YOLO</a>.`}
        </p>
      <//>
      ${report && !running && html`<${Report} report=${report} />`}
    </div>`;
}
