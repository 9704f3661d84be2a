// Labelling and teaching.
import { html, useEffect, useState } from "../vendor/htm-preact.js";
import { act, download, useApi } from "../shared/api.js";
import { Action, Question } from "../shared/controls.js";
import { Card, Empty, Facts, Loaded, Meter, Segments, useInSight } from "../shared/parts.js";
import { go, leave } from "../shared/place.js";
import { counted, dateTime } from "../shared/words.js";
import { Checker } from "./checker.js";
import { Grader } from "./grader.js";
import { useUnsaved } from "./labels.js";
import { Report } from "./report.js";

const FRAMES_WANTED = 5;
const LABELS_WANTED = 30;
const UNDO_S = 120; // the model is loaded again
const TASKS = { pores: "Grade pores", frames: "Check frames" };

const Progress = ({ label, count, wanted, tone }) => html`
  <div class="progress" style=${{ "--tone": `var(--${tone})` }}>
    <span>${label}</span><b>${count}<small>${count < wanted && ` of ${wanted}`}</small></b><${Meter} share=${count / wanted} />
  </div>`;

function Labelling({ camera, place, task, onMore }) {
  // A list that was made before the last grades arrived would ask about those pores again.
  const unsaved = useUnsaved().length;
  const [ready, setReady] = useState(!unsaved);
  useEffect(() => void (unsaved || setReady(true)), [unsaved]);
  const answer = useApi(ready && `cameras/${camera.id}/to-label`, { fixed: task === "pores" });
  function work({ frames, crops, ungraded }) {
    if (!frames.length) return html`<${Empty} title="No frames to label yet">They appear once the microscope has taken a picture.<//>`;
    return task === "pores" ? html`<${Grader} crops=${crops} ungraded=${ungraded} onMore=${onMore} />` : html`<${Checker} frames=${frames} place=${place} />`;
  }
  return html`<${Loaded} answer=${answer}>${work}<//>`;
}

function runs({ state, taught_at }) {
  if (state !== "ready") return state === "loading" ? "The model is loading." : "No model is running. See the alerts under Now.";
  return taught_at ? `The model taught on ${dateTime(taught_at)} is running.` : "The untaught model is running.";
}

function Teaching({ teaching: { labels, model, problem, running, undoable }, place, onTaught }) {
  const unsaved = useUnsaved().length;
  const labelsAs = (format) => html`<${Action} class="link" work=${() => download(`labels.zip?format=${format.toLowerCase()}`)}>${format}<//>`;
  return html`
    <p class="notice model">${runs(model)}${model.fallback && html` <span class="quiet">${model.fallback}</span>`}</p>
    <${Progress} label="Open pores" count=${labels.open} wanted=${LABELS_WANTED} tone="mopen" />
    <${Progress} label="Closed pores" count=${labels.closed} wanted=${LABELS_WANTED} tone="closed" />
    <${Progress} label="Checked frames" count=${labels.complete_frames} wanted=${FRAMES_WANTED} tone="accent" />
    <${Facts} rows=${[["Corrected pore widths", labels.widths]]} />
    ${problem && !running && html`<p class="notice poor" role="alert">${problem}</p>`}
    <${Action} class="primary" disabled=${running || unsaved > 0 || !labels.frames} work=${() => act("teach").then(onTaught)}>
      ${running ? "Teaching…" : unsaved ? `Saving ${counted(unsaved, "change")}…` : "Teach now"}
    <//>
    ${undoable && html`<button disabled=${running} onClick=${() => go({ ask: "undo" })}>Undo the last teaching</button>`}
    <p class="quiet">The new model is kept only if it does better.${labels.frames > 0 && html` Download your labels as ${labelsAs("COCO")}, or only the checked frames as ${labelsAs("YOLO")}.`}</p>
    ${place.ask === "undo" &&
    html`<${Question} title="Undo the last teaching?" submit="Undo it" done="Undone. Your labels are kept." onClose=${() => leave("ask")}
      work=${() => act("undo-teaching", {}, { patience: UNDO_S })}><p>The model from before it runs again.</p><//>`}`;
}

export function Teach({ camera, place }) {
  const task = Object.hasOwn(TASKS, place.task) ? place.task : "pores";
  const [round, setRound] = useState(0);
  const [every, setEvery] = useState(5);
  const [waited, setWaited] = useState(false);
  const answer = useApi("teaching", { every });
  const { running, report } = answer.data ?? {};
  useEffect(() => (setEvery(running ? 1 : 5), running && setWaited(true), undefined), [running]);
  const result = useInSight(waited && !running && report?.at);
  return html`
    <div class="column">
      <${Card}>
        <${Segments} label="What to label" options=${TASKS} value=${task} onChange=${(name) => go({ task: name, frame: null })} />
        <${Labelling} key=${[task, round, !camera.reading].join()} camera=${camera} place=${place} task=${task} onMore=${() => setRound(round + 1)} />
      <//>
    </div>
    <div class="column">
      <${Card} title="Teach it this crop"><${Loaded} answer=${answer}>${(data) => html`<${Teaching} teaching=${data} place=${place} onTaught=${() => setWaited(true)} />`}<//><//>
      ${report && !running && html`<div ref=${result} class="anchor"><${Report} report=${report} /></div>`}
    </div>`;
}
