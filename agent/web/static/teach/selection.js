// What can be done to one box of a frame.
import { html, useState } from "../vendor/htm-preact.js";
import { useSettled } from "../shared/controls.js";
import { GRADES, STATES } from "../shared/words.js";
import { Verdicts } from "./grader.js";

export const sizeOf = ({ box }) => [box[2] - box[0], box[3] - box[1]];
export const boxAround = (x, y, width, height) => [x - width / 2, y - height / 2, x + width / 2, y + height / 2].map((edge) => +edge.toFixed(1));
const centreOf = ({ box }) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];

/** With the pore drawn `width` wide, if it was measured. */
function CloseUp({ url, size, stoma, width }) {
  const side = 1.2 * Math.max(...sizeOf(stoma));
  const [x, y] = centreOf(stoma);
  const half = stoma.pore_length_px / 2;
  return html`
    <svg class="close-up" viewBox="${x - side / 2} ${y - side / 2} ${side} ${side}" role="img" aria-label="The chosen stoma">
      <image href=${url} width=${size[0]} height=${size[1]} />
      ${stoma.outline &&
      html`<path d="M${-half} 0Q0 ${-width} ${half} 0Q0 ${width} ${-half} 0z" transform="translate(${stoma.pore_x} ${stoma.pore_y}) rotate(${stoma.pore_angle_deg})" />`}
    </svg>`;
}

/** `onChange` is given the stoma's new label, and whether that is the last to be said of it. */
export function Selection({ url, size, stoma, onChange, onClose }) {
  const [dragged, drag] = useState();
  const settled = useSettled();
  const { box, verdict, state } = stoma;
  const width = dragged ?? stoma.corrected_width_px ?? stoma.pore_width_px;
  const correct = ({ target }) => (onChange({ box, verdict: "stoma", pore_width_px: +target.value }), drag());
  const resize = (axis, length) => onChange({ box: boxAround(...centreOf(stoma), ...sizeOf(stoma).with(axis, length)), verdict });
  const side = (name, axis) => html`<label>${name}
    <input type="range" min="8" max=${Math.round(size[0] / 4)} defaultValue=${sizeOf(stoma)[axis]} onChange=${({ target }) => resize(axis, +target.value)} />
  </label>`;
  const removed = verdict === "rejected";
  return html`
    <div class="selection stack ${settled ? "" : "settling"}">
      <div class="row">
        <${CloseUp} url=${url} size=${size} stoma=${stoma} width=${width} />
        <div class="stack">
          ${state ? html`<p>The model reads <b>${STATES[state].toLowerCase()}</b>.</p>` : ["Width", "Height"].map(side)}
          ${stoma.outline &&
          html`<label>Pore width, ${width.toFixed(1)} px. Slide until the outline fits.
            <input type="range" name="pore-width" min="0" max=${Math.floor(Math.min(stoma.pore_length_px, Math.max(...sizeOf(stoma))))} step="0.1" value=${width}
              onInput=${({ target }) => drag(+target.value)} onChange=${correct} />
          </label>`}
        </div>
      </div>
      <${Verdicts} among=${Object.keys(GRADES)} chosen=${verdict} onChoose=${(chosen) => onChange({ box, verdict: chosen }, true)} />
      <div class="row even">
        <button aria-pressed=${String(verdict === "stoma" && Boolean(state))} onClick=${() => onChange({ box, verdict: "stoma" }, true)}>${STATES.stoma}</button>
        <button onClick=${() => onChange({ box, verdict: state && !removed ? "rejected" : null }, true)}>${removed ? "Put back" : "Remove"}</button>
        <button onClick=${onClose}>Done</button>
      </div>
    </div>`;
}
