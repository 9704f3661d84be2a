// A frame with its stomata, and one stoma's day.
import { html, useState } from "./vendor/htm-preact.js";
import { pictureUrl, useApi } from "./api.js";
import { Empty, Sheet } from "./parts.js";
import { STATES, clockTime, longDate } from "./words.js";

// A detector with states as its classes measures no openness, so a typical one stands in.
const TYPICAL = { sopen: 0.15, mopen: 0.27, lopen: 0.45, open: 0.27 };
const barPercent = (state, openness) => Math.max(6, Math.min(100, 200 * (openness ?? TYPICAL[state] ?? 0)));

/** The grower's word on a stoma, or else the model's. */
export const stateOf = ({ verdict, state }) => (verdict === "stoma" ? (state ?? verdict) : (verdict ?? state));

/** `onTap` is given the place in the frame's pixels, and the stoma there, if any. */
export function Picture({ url, size: [width, height], stomata = [], selected, onTap, children }) {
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
    <div class="picture ${onTap ? "tappable" : ""}" style=${{ aspectRatio: `${width} / ${height}` }} onClick=${onTap && tap}>
      <img src=${url} alt="The leaf under the microscope" />
      <svg viewBox="0 0 ${width} ${height}" aria-hidden="true">
        ${stomata.map((stoma) => {
          const [left, top, right, bottom] = stoma.box;
          const kinds = [stateOf(stoma), stoma.verdict && "marked", stoma === selected && "selected"];
          return html`<rect class=${kinds.filter(Boolean).join(" ")} x=${left} y=${top} rx=${(right - left) / 7}
            width=${right - left} height=${bottom - top} />`;
        })}
        ${children}
      </svg>
    </div>`;
}

/** A stored frame as the model read it. A tap on a stoma shows its day. */
export function StoredFrame({ frame }) {
  const [followed, follow] = useState();
  const { reading, size } = frame;
  if (!size) {
    const why = reading.picture ? "It has been pruned to make room." : (reading.fault ?? "None was stored.");
    return html`<${Empty} title="No picture">${why}<//>`;
  }
  const stomata = frame.stomata.filter(({ state }) => state).map((stoma) => ({ ...stoma, verdict: null }));
  const tap = (_, stoma) => stoma && follow({ reading, stoma });
  return html`
    <${Picture} url=${pictureUrl(reading.id)} size=${size} stomata=${stomata} onTap=${tap} />
    ${followed && html`<${FilmStrip} ...${followed} onClose=${() => follow()} />`}`;
}

function FilmStrip({ reading, stoma, onClose }) {
  const { data } = useApi(stoma.track == null ? null : `readings/${reading.id}/tracks/${stoma.track}`);
  const alone = [{ ...stoma, id: reading.id, taken_at: reading.taken_at, picture: true }];
  const sightings = stoma.track == null ? alone : (data?.sightings ?? []);
  return html`
    <${Sheet} title="One stoma’s day" onClose=${onClose}>
      <p class="quiet">
        ${longDate(reading.taken_at)}. ${stoma.track == null ? "This stoma could not be followed." : "Bars show how far it is open."}
      </p>
      <ol class="film">
        ${sightings.map(
          ({ id, box, state, openness, taken_at, picture }) => html`
            <li class=${state} aria-current=${id === reading.id ? "true" : null}>
              ${picture ? html`<img loading="lazy" src=${pictureUrl(id, box)} alt=${STATES[state]} />` : html`<div class="gone">Pruned</div>`}
              <div class="meter"><i style=${{ width: `${barPercent(state, openness)}%` }}></i></div>
              <time>${clockTime(taken_at)}</time>
            </li>`,
        )}
      </ol>
    <//>`;
}
