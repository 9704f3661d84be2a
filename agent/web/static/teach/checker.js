// Checking whole frames: adding missed stomata, and removing false ones.
import { html, useRef, useState } from "../vendor/htm-preact.js";
import { pictureUrl, useApi } from "../shared/api.js";
import { DOUBLE_TAP_S } from "../shared/controls.js";
import { Empty, IconButton, Loaded, Segments } from "../shared/parts.js";
import { Legend, Picture } from "../shared/picture.js";
import { go } from "../shared/place.js";
import { STATES, counted, dateTime } from "../shared/words.js";
import { saveLabels, useUnsaved } from "./labels.js";
import { Selection, boxAround, sizeOf } from "./selection.js";

const POLL_S = 5; // for what is labelled on another phone
const NAMES = { ...STATES, stoma: "Not graded", rejected: "Removed" };

const find = (stomata, box) => stomata.find((stoma) => String(stoma.box) === String(box));

function withMark(stomata, { box, verdict, pore_width_px }) {
  const old = find(stomata, box);
  const fresh = { ...old, box, verdict, corrected_width_px: pore_width_px };
  return (old ? stomata.map((stoma) => (stoma === old ? fresh : stoma)) : [...stomata, fresh]).filter((stoma) => stoma.state || stoma.verdict);
}

/** The screen is the daemon's frame with the unsaved changes laid over it, so the two cannot drift apart. */
function FrameEditor({ frame: { reading: { id }, size, ...stored } }) {
  const changes = useUnsaved().filter(({ reading }) => reading === id);
  const stomata = changes.flatMap(({ marks }) => marks).reduce(withMark, stored.stomata);
  const exhaustive = changes.findLast((change) => change.exhaustive != null)?.exhaustive ?? stored.exhaustive;
  const [selectedBox, select] = useState();
  const [zoom, setZoom] = useState("1");
  const [undos, setUndos] = useState([]);
  const lastTap = useRef(-Infinity);
  const selected = find(stomata, selectedBox);
  const real = stomata.filter(({ verdict }) => verdict !== "rejected");

  const once = (handle) => (...given) => {
    if (performance.now() - lastTap.current < 1000 * DOUBLE_TAP_S) return;
    lastTap.current = performance.now();
    handle(...given);
  };
  function save(...marks) {
    const before = ({ box }) => ({ box, verdict: find(stomata, box)?.verdict ?? null, pore_width_px: find(stomata, box)?.corrected_width_px });
    setUndos([...undos, marks.map(before)]);
    saveLabels(id, marks);
  }
  function change(mark, done) {
    save(...(find([selected], mark.box) ? [] : [{ box: selected.box, verdict: null }]), mark);
    select(done ? undefined : mark.box);
    lastTap.current = performance.now();
  }
  const close = () => (select(), (lastTap.current = performance.now()));
  const tap = once(([x, y], stoma) => {
    if (stoma || selected) return select(stoma === selected ? undefined : stoma?.box);
    const typical = real.findLast(({ state }) => !state) ?? real.toSorted((a, b) => sizeOf(a)[0] - sizeOf(b)[0])[real.length >> 1];
    const box = boxAround(x, y, ...(typical ? sizeOf(typical) : [size[0] / 18, size[0] / 18]));
    save({ box, verdict: "stoma" });
    select(box);
  });
  const undo = once(() => (saveLabels(id, undos.at(-1)), setUndos(undos.slice(0, -1)), select()));
  const tick = once(() => saveLabels(id, [], !exhaustive));
  return html`
    <div class="viewport" style=${{ aspectRatio: size.join(" / ") }}>
      <div style=${{ width: `${100 * zoom}%` }}>
        <${Picture} url=${pictureUrl(id)} size=${size} stomata=${stomata} boxed selected=${selected} onTap=${tap} />
      </div>
    </div>
    ${selected && html`<${Selection} key=${selected.number ?? "added"} url=${pictureUrl(id)} size=${size} stoma=${selected} onChange=${change} onClose=${close} />`}
    <${Legend} stomata=${stomata} names=${NAMES} />
    <p class="quiet">Tap a missed stoma to add it. Tap a box to grade or remove it. A filled box has your label.</p>
    <div class="row spread">
      <button disabled=${!undos.length} onClick=${undo}>Undo</button>
      <${Segments} label="Zoom" options=${{ 1: "1×", 2: "2×", 4: "4×" }} value=${zoom} onChange=${setZoom} />
    </div>
    <button class="check ${exhaustive ? "good" : ""}" role="checkbox" aria-checked=${String(exhaustive)} onClick=${tick}>
      <span>Every stoma is boxed, and nothing else <small>${counted(real.length, "box", "boxes")}</small></span>
    </button>`;
}

export function Checker({ frames, place }) {
  const [first] = useState(() => (frames.find(({ complete }) => !complete) ?? frames[0]).id);
  const id = place.frame ?? first;
  const answer = useApi(`readings/${encodeURIComponent(id)}`, { every: POLL_S });
  const index = frames.findIndex((frame) => frame.id === id);
  const show = (frame) => go({ frame }, { replace: true });
  const editor = (frame) => (frame.size ? html`<${FrameEditor} key=${frame.reading.id} frame=${frame} />` : html`<${Empty} title="No picture">It has been deleted to make room.<//>`);
  return html`
    <div class="row">
      <${IconButton} name="back" label="Previous frame" disabled=${index < 1} onClick=${() => show(frames[index - 1].id)} />
      <select aria-label="Frame" value=${id} onChange=${({ target }) => show(target.value)}>
        ${index < 0 && html`<option value=${id}>${answer.data && dateTime(answer.data.reading.taken_at)}</option>`}
        ${frames.map((frame) => html`<option key=${frame.id} value=${frame.id}>${dateTime(frame.taken_at)}${frame.complete && " ✓ checked"}</option>`)}
      </select>
      <${IconButton} name="on" label="Next frame" disabled=${index + 1 === frames.length} onClick=${() => show(frames[index + 1].id)} />
    </div>
    <${Loaded} answer=${answer}>${editor}<//>`;
}
