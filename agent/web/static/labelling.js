// The two ways to label: crop by crop, and a whole frame.
import { html, useEffect, useRef, useState } from "./vendor/htm-preact.js";
import { act, pictureUrl, useApi } from "./api.js";
import { Picture } from "./frame.js";
import { Empty, IconButton, Segments } from "./parts.js";
import { GRADES, STATES, counted, dateTime } from "./words.js";

const PORE_WIDTHS = { closed: 0, sopen: 3.5, mopen: 7, lopen: 12 };
const VERDICTS = [...Object.keys(GRADES), "stoma", "rejected"];

const save = (reading, marks, exhaustive) => act(`readings/${reading}/marks`, { marks, exhaustive });

const Pore = ({ width }) => html`
  <svg viewBox="0 0 44 30" aria-hidden="true">
    <ellipse cx="22" cy="15" rx="20" ry=${10 + width / 4} /><path d="M9 15q13 ${-width} 26 0q-13 ${width} -26 0z" />
  </svg>`;

/** The model's own grade is not shown, as it would sway the answer that the model is then judged by. */
const Verdicts = ({ chosen, onChoose }) => html`
  <div class="verdicts">
    ${VERDICTS.map(
      (verdict) => html`<button class=${verdict} aria-pressed=${String(verdict === chosen)} onClick=${() => onChoose(verdict)}>
        ${verdict in GRADES && html`<${Pore} width=${PORE_WIDTHS[verdict]} />`}${STATES[verdict]}
      </button>`,
    )}
  </div>`;

export function Grader({ crops, onSaved, onMore }) {
  const [index, setIndex] = useState(0);
  const [given, setGiven] = useState({});
  const crop = crops[index];
  async function choose(verdict) {
    if (!(await save(crop.reading, [{ box: crop.box, verdict }]))) return;
    setGiven({ ...given, [index]: verdict });
    setIndex(index + 1);
    onSaved();
  }
  useEffect(() => {
    const press = ({ key, repeat, ctrlKey, altKey, metaKey }) =>
      crop && !(repeat || ctrlKey || altKey || metaKey) && VERDICTS[key - 1] && choose(VERDICTS[key - 1]);
    addEventListener("keydown", press);
    for (const next of crops.slice(index + 1, index + 3)) new Image().src = pictureUrl(next.reading, next.box);
    return () => removeEventListener("keydown", press);
  }, [crop]);
  if (!crop) {
    return html`
      <${Empty} title="No more to grade">
        New frames bring more; dawn and dusk show both states. If stomata are missed, box them under “Check frames”.
      <//>
      <button onClick=${onMore}>Look again</button>`;
  }
  return html`
    <div class="crop">
      <${IconButton} name="back" label="Previous stoma" disabled=${!index} onClick=${() => setIndex(index - 1)} />
      <img src=${pictureUrl(crop.reading, crop.box)} alt="The stoma to grade" />
      <${IconButton} name="on" label="Skip this stoma" onClick=${() => setIndex(index + 1)} />
    </div>
    <p class="quiet centred">How open is the pore in the middle? ${index + 1} of ${crops.length}</p>
    <${Verdicts} chosen=${given[index]} onChoose=${choose} />`;
}

const boxAround = (x, y, width, height) =>
  [x - width / 2, y - height / 2, x + width / 2, y + height / 2].map((edge) => +edge.toFixed(1));
const sizeOf = ({ box }) => [box[2] - box[0], box[3] - box[1]];

function FrameEditor({ id, onSaved }) {
  const { data, error } = useApi(`readings/${id}`);
  const [edited, setEdited] = useState();
  const [selected, select] = useState();
  const [zoom, setZoom] = useState("1");
  const saving = useRef(Promise.resolve());
  const frame = edited ?? data;
  if (!frame?.size) return html`<${Empty} title=${frame || error ? "No picture" : ""}>${error?.message}<//>`;
  const { stomata, exhaustive, size } = frame;

  /** Shows the change at once. Saves go one after another, and a failed one takes the change back. */
  function change(next, marks) {
    setEdited({ ...frame, ...next });
    saving.current = saving.current.then(async () => {
      if (await save(id, marks.map(({ box, verdict }) => ({ box, verdict })), next.exhaustive)) return onSaved();
      setEdited(frame);
      select();
    });
  }
  function replace(old, fresh) {
    const withdrawn = old && String(old.box) !== String(fresh?.box) ? [{ ...old, verdict: null }] : [];
    const added = fresh ? [fresh] : [];
    change({ stomata: [...stomata.filter((stoma) => stoma !== old), ...added] }, [...withdrawn, ...added]);
    select(fresh);
  }
  function tap([x, y], stoma) {
    if (stoma) return select(stoma === selected ? undefined : stoma);
    const real = stomata.filter(({ verdict }) => verdict !== "rejected");
    const own = real.findLast(({ state }) => !state);
    const typical = own ?? real.toSorted((a, b) => sizeOf(a)[0] - sizeOf(b)[0])[real.length >> 1];
    replace(null, { box: boxAround(x, y, ...(typical ? sizeOf(typical) : [size[0] / 18, size[0] / 18])), verdict: "stoma" });
  }
  function resize(axis, length) {
    const [left, top, right, bottom] = selected.box;
    const box = boxAround((left + right) / 2, (top + bottom) / 2, ...sizeOf(selected).with(axis, length));
    replace(selected, { ...selected, box });
  }
  function confirm(complete) {
    const all = complete ? stomata.map((stoma) => ({ ...stoma, verdict: stoma.verdict ?? "stoma" })) : stomata;
    change({ stomata: all, exhaustive: complete }, complete ? all : []);
    select();
  }
  const judge = (verdict) => {
    replace(selected, verdict === "rejected" && !selected.state ? undefined : { ...selected, verdict });
    select();
  };
  const boxed = stomata.filter(({ verdict }) => verdict !== "rejected").length;
  return html`
    <div class="viewport" style=${{ aspectRatio: size.join(" / ") }}>
      <div style=${{ width: `${100 * zoom}%` }}>
        <${Picture} url=${pictureUrl(id)} size=${size} stomata=${stomata} selected=${selected} onTap=${tap} />
      </div>
    </div>
    <div class="row spread">
      <p class="quiet">Tap a missed stoma to add it. Tap a box to grade or remove it.</p>
      <${Segments} label="Zoom" options=${{ 1: "1×", 2: "2×", 4: "4×" }} value=${zoom} onChange=${setZoom} />
    </div>
    ${selected &&
    html`
      <div class="row selection">
        <img src=${pictureUrl(id, selected.box)} alt="The chosen stoma" />
        <div class="stack">
          ${selected.state
            ? html`<p>The model reads <b>${STATES[selected.state].toLowerCase()}</b>.</p>`
            : ["Width", "Height"].map(
                (name, axis) => html`<label>${name}
                  <input type="range" min="8" max=${Math.round(size[0] / 4)} value=${sizeOf(selected)[axis]} onChange=${(event) => resize(axis, +event.target.value)} />
                </label>`,
              )}
        </div>
      </div>
      <${Verdicts} chosen=${selected.verdict} onChoose=${judge} />`}
    <label class="check ${exhaustive ? "good" : ""}">
      <input type="checkbox" checked=${exhaustive} onChange=${(event) => confirm(event.target.checked)} />
      <span>Every stoma is boxed, and nothing else <small>${counted(boxed, "box", "boxes")}</small></span>
    </label>`;
}

export function Checker({ frames, onSaved }) {
  const [index, setIndex] = useState(Math.max(0, frames.findIndex(({ complete }) => !complete)));
  const frame = frames[index];
  return html`
    <div class="row spread">
      <${IconButton} name="back" label="Previous frame" disabled=${!index} onClick=${() => setIndex(index - 1)} />
      <p><b>Frame ${index + 1} of ${frames.length}</b> <span class="quiet">${dateTime(frame.taken_at)}</span></p>
      <${IconButton} name="on" label="Next frame" disabled=${index + 1 === frames.length} onClick=${() => setIndex(index + 1)} />
    </div>
    <${FrameEditor} key=${frame.id} id=${frame.id} onSaved=${onSaved} />`;
}
