// A picture of the leaf, with its stomata and their pores.
import { html, useEffect, useState } from "../vendor/htm-preact.js";
import { STATES } from "./words.js";

const LOADS_WITHIN_S = 10;
const RETRY_S = 2;
// In these frames stomata can be counted, though not graded. In other refused frames the finds mean nothing.
const COUNTED = ["too_small", "too_few", "unresolved"];

/** An image that is fetched again until it arrives. Give it its `src` as a key, so that it never shows the one before. */
export function Photo({ src, onLoad, ...rest }) {
  const [tries, setTries] = useState(0);
  const [outcome, setOutcome] = useState();
  useEffect(() => {
    if (outcome === "loaded") return;
    const timer = setTimeout(() => (setOutcome(), setTries(tries + 1)), 1000 * (outcome ? RETRY_S : LOADS_WITHIN_S * (tries + 1)));
    return () => clearTimeout(timer);
  }, [tries, outcome]);
  const fresh = tries ? `${src}${src.includes("?") ? "&" : "?"}try=${tries}` : src;
  return html`<img ...${rest} class=${outcome ?? "loading"} src=${fresh} onLoad=${() => (setOutcome("loaded"), onLoad?.())} onError=${() => setOutcome("failed")} />`;
}

/** The grower's word on a stoma, or else the model's. */
const stateOf = ({ verdict, state }) => verdict ?? state;

/** The model's finds, with no more grade than a frame of this status can give. */
export function asRead(stomata, status) {
  const finds = stomata.filter(({ state }) => state).map((stoma) => ({ ...stoma, verdict: null }));
  if (status === "ok") return finds;
  return COUNTED.includes(status) ? finds.map((stoma) => ({ ...stoma, state: "unreadable", outline: null })) : [];
}

function Stoma({ stoma, boxed, selected }) {
  const [left, top, right, bottom] = stoma.box;
  const kinds = [stateOf(stoma), stoma.verdict && "marked", selected && "selected"];
  return html`<g class=${kinds.filter(Boolean).join(" ")}>
    ${stoma.outline && !boxed
      ? html`<polygon points=${stoma.outline.join(" ")} />`
      : html`<rect x=${left} y=${top} rx=${(right - left) / 7} width=${right - left} height=${bottom - top} />`}
  </g>`;
}

/** Outlines each pore, unless `boxed`. `onTap` is given the place in the frame's pixels, and the stoma there, if any. */
export function Picture({ url, size: [width, height], stomata = [], boxed, selected, onTap, children }) {
  function tap(event) {
    const area = event.currentTarget.getBoundingClientRect();
    const x = ((event.clientX - area.left) * width) / area.width;
    const y = ((event.clientY - area.top) * height) / area.height;
    const finger = (8 * width) / area.width;
    const distance = ({ box }) => Math.hypot(x - (box[0] + box[2]) / 2, y - (box[1] + box[3]) / 2);
    const near = ({ box }) => x > box[0] - finger && x < box[2] + finger && y > box[1] - finger && y < box[3] + finger;
    onTap([x, y], stomata.filter(near).sort((a, b) => distance(a) - distance(b))[0]);
  }
  return html`
    <div class="picture ${onTap ? "tappable" : ""}" style=${{ aspectRatio: `${width} / ${height}` }}>
      <p>Loading the picture…</p>
      <${Photo} key=${url.startsWith("data:") ? "live" : url} src=${url} alt="The leaf under the microscope" />
      <svg viewBox="0 0 ${width} ${height}" aria-hidden="true" onClick=${onTap && tap}>
        ${stomata.map((stoma) => html`<${Stoma} stoma=${stoma} boxed=${boxed} selected=${stoma === selected} />`)}
        ${children}
      </svg>
    </div>`;
}

/** What the colours on a picture mean, and how many there are of each. */
export function Legend({ stomata, names = STATES }) {
  const counts = Object.keys(names).map((state) => [state, stomata.filter((stoma) => stateOf(stoma) === state).length]);
  return html`<ul class="legend">${counts.map(([state, count]) => count > 0 && html`<li class=${state}>${names[state]} <b>${count}</b></li>`)}</ul>`;
}
