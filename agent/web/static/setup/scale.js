// Measuring the scale, on a micrometer's ticks or between two taps.
import { html, useState } from "../vendor/htm-preact.js";
import { act, useApi } from "../shared/api.js";
import { Action, Form, Question, Sheet } from "../shared/controls.js";
import { Card, Facts, Loaded, Segments } from "../shared/parts.js";
import { Picture } from "../shared/picture.js";
import { go, leave } from "../shared/place.js";
import { look } from "./preview.js";

const UNITS = { 1: "µm", 1000: "mm" };
const SHORTEST_PX = 10; // between two taps; nearer ones are a double tap

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const close = () => leave("ask");

/** Nothing is saved until the daemon has said what the scale would mean. */
function Length({ camera, pixels, question }) {
  const [length, setLength] = useState("");
  const [unit, setUnit] = useState("1");
  const um_per_px = +((length * unit) / pixels).toPrecision(4);
  const implied = useApi(um_per_px > 0 && `cameras/${camera.id}/scale?${new URLSearchParams({ um_per_px })}`);
  const possible = implied.data && !implied.stale && implied.data.level !== "poor";
  const save = () => act(`cameras/${camera.id}/scale`, { um_per_px }).then(close);
  return html`
    <${Form} submit="Save for ${camera.id}" done="Scale saved" disabled=${!possible} work=${save}>
      <label for="length">${question}</label>
      <div class="row">
        <input id="length" type="number" inputmode="decimal" step="any" min="0" required onInput=${({ target }) => setLength(target.value)} />
        <${Segments} label="Unit" options=${UNITS} value=${unit} onChange=${setUnit} />
      </div>
      ${um_per_px > 0 && html`<${Loaded} answer=${implied}>${({ level, text }) => html`<p class="notice ${level}"><b>${um_per_px} µm per pixel</b>${text}</p>`}<//>`}
    <//>`;
}

function Measuring({ camera, frame }) {
  const [taps, setTaps] = useState([]);
  const { ticks } = frame;
  const points = ticks.length ? ticks : taps;
  const tap = (point) => (!taps.length || distance(taps.at(-1), point) > SHORTEST_PX) && setTaps([...taps.slice(-1), point]);
  const pixels = points.length > 1 && distance(points[0], points.at(-1)) / (points.length - 1);
  const radius = Math.min(frame.size[0] / 110, pixels / 4 || Infinity);
  const instruction = ticks.length
    ? `${ticks.length} ticks were found. Check that each of the finest has a dot.`
    : pixels ? "Tap again to move an end." : `Tap the ${taps.length ? "other" : "first"} end of a known length.`;
  return html`
    <${Sheet} title="Scale of ${camera.id}" onClose=${close}>
      <p class="notice">${instruction}</p>
      <${Picture} url=${frame.picture} size=${frame.size} onTap=${!ticks.length && tap}>
        ${taps.length === 2 && html`<polyline class="ruler" points=${taps.join(" ")} />`}
        ${points.map(([x, y]) => html`<circle class=${ticks.length ? "tick" : "ruler"} cx=${x} cy=${y} r=${radius} />`)}
      <//>
      ${pixels &&
      html`<${Length} camera=${camera} pixels=${pixels}
        question=${ticks.length ? "How far apart are two neighbouring dots? Read it from the micrometer’s label." : "How long is that?"} />`}
    <//>`;
}

export function Scale({ camera, place, stopPreview }) {
  const [frame, setFrame] = useState();
  async function still(ruler) {
    stopPreview();
    const taken = await look(camera, { begin: true, ruler });
    if (ruler && !taken.ticks.length) throw new Error("No sharp ticks were found. Focus until the finest ones stand apart, or use two taps.");
    setFrame(taken);
    go({ ask: "scale" });
  }
  const source = camera.scale_measured ? "measured here" : "from the config";
  return html`
    <${Card} title="Scale of ${camera.id}">
      <${Facts} rows=${[["Scale", camera.um_per_px ? `${camera.um_per_px} µm per pixel, ${source}` : "Not set"]]} />
      <p class="quiet">Focus on a stage micrometer or a ruler, at the zoom that you use for the leaf. Readings with a new scale are not compared with earlier ones.</p>
      <div class="row even">
        <${Action} work=${() => still(true)}>Find the ticks<//>
        <${Action} work=${() => still(false)}>Use two taps<//>
      </div>
      ${camera.scale_measured && html`<button onClick=${() => go({ ask: "clear" })}>Clear the scale</button>`}
      ${place.ask === "scale" && frame && html`<${Measuring} camera=${camera} frame=${frame} />`}
      ${place.ask === "clear" &&
      html`<${Question} title="Clear the scale of ${camera.id}?" submit="Clear it" done="Scale cleared" onClose=${close}
        work=${() => act(`cameras/${camera.id}/scale`, { um_per_px: null })}><p>The scale in the config applies again, if there is one.</p><//>`}
    <//>`;
}
