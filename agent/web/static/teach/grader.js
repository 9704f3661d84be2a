// Grading pores, one crop after another.
import { html, useEffect, useLayoutEffect, useRef, useState } from "../vendor/htm-preact.js";
import { pictureUrl } from "../shared/api.js";
import { useSettled } from "../shared/controls.js";
import { Empty, IconButton } from "../shared/parts.js";
import { Photo } from "../shared/picture.js";
import { GRADES, STATES, counted } from "../shared/words.js";
import { saveLabels } from "./labels.js";

const PORE_WIDTHS = { closed: 0, sopen: 3.5, mopen: 7, lopen: 12 };
const VERDICTS = [...Object.keys(GRADES), "stoma", "rejected"];

const Pore = ({ width }) => html`
  <svg viewBox="0 0 44 30" aria-hidden="true">
    <ellipse cx="22" cy="15" rx="20" ry=${10 + width / 4} /><path d="M9 15q13 ${-width} 26 0q-13 ${width} -26 0z" />
  </svg>`;

export const Verdicts = ({ among = VERDICTS, chosen, disabled, onChoose }) => html`
  <div class="verdicts">
    ${among.map(
      (verdict) => html`<button class=${verdict} disabled=${disabled} aria-pressed=${String(verdict === chosen)} onClick=${() => onChoose(verdict)}>
        ${verdict in GRADES && html`<${Pore} width=${PORE_WIDTHS[verdict]} />`}${STATES[verdict]}
      </button>`,
    )}
  </div>`;

/** The model's own grade is not shown, as it would sway the answer that the model is then judged by. */
export function Grader({ crops, ungraded, onMore }) {
  const [index, setIndex] = useState(0);
  const [given, setGiven] = useState({});
  const [loaded, setLoaded] = useState();
  const crop = crops[index];
  const url = crop && pictureUrl(crop.reading, crop.box);
  const settled = useSettled(`${index} ${loaded}`);
  const seen = useRef();
  seen.current = settled && loaded === index;

  async function choose(verdict) {
    if (!seen.current) return;
    seen.current = false;
    setGiven((old) => ({ ...old, [index]: verdict }));
    setIndex(index + 1);
    if (!(await saveLabels(crop.reading, [{ box: crop.box, verdict }]))) setGiven((old) => ({ ...old, [index]: given[index] }));
  }
  useLayoutEffect(() => {
    const press = ({ key, repeat, ctrlKey, altKey, metaKey }) => !(repeat || ctrlKey || altKey || metaKey) && VERDICTS[key - 1] && choose(VERDICTS[key - 1]);
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
  useEffect(() => {
    for (const next of crops.slice(index + 1, index + 3)) new Image().src = pictureUrl(next.reading, next.box);
  }, [index]);

  if (!crop) {
    const left = ungraded - Object.values(given).filter(Boolean).length;
    return html`
      <${Empty} title=${left ? `${counted(left, "pore")} still to grade` : "No more to grade"}>
        New frames bring more; dawn and dusk show both states. If stomata are missed, box them under “Check frames”.
      <//>
      <div class="row even">
        ${index > 0 && html`<button disabled=${!settled} onClick=${() => setIndex(index - 1)}>Back to the last pore</button>`}
        <button class=${left ? "primary" : ""} disabled=${!settled} onClick=${onMore}>${left ? "Grade more" : "Look again"}</button>
      </div>`;
  }
  return html`
    <div class="crop">
      <${IconButton} name="back" label="Previous stoma" disabled=${!index} onClick=${() => setIndex(index - 1)} />
      <div><${Photo} key=${url} src=${url} alt="The stoma to grade" onLoad=${() => setLoaded(index)} /></div>
      <${IconButton} name="on" label="Skip this stoma" onClick=${() => setIndex(index + 1)} />
    </div>
    <p class="quiet centred">How open is the pore in the middle? ${index + 1} of ${crops.length}<span class="keys"><br />Keys 1 to 6 press these buttons.</span></p>
    <${Verdicts} chosen=${given[index]} disabled=${!seen.current} onChoose=${choose} />`;
}
