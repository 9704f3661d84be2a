// A stored frame, and one stoma's day.
import { html } from "../vendor/htm-preact.js";
import { pictureUrl, useApi } from "./api.js";
import { Sheet } from "./controls.js";
import { Empty, Loaded, Meter } from "./parts.js";
import { Legend, Photo, Picture, asRead } from "./picture.js";
import { go, leave } from "./place.js";
import { STATES, clockTime, longDate } from "./words.js";

// A detector with states as its classes measures no openness, so a typical one stands in.
const TYPICAL = { sopen: 0.15, mopen: 0.27, lopen: 0.45, open: 0.27 };
const barShare = (state, openness) => Math.max(0.06, 2 * (openness ?? TYPICAL[state] ?? 0));

/** As the model read it. A tap on a stoma shows its day. */
export function StoredFrame({ frame: { reading, size, stomata } }) {
  if (!size) {
    const why = reading.picture ? "It has been deleted to make room." : (reading.fault ?? "None was stored.");
    return html`<${Empty} title="No picture">${why}<//>`;
  }
  const read = asRead(stomata, reading.status);
  const tap = (_, stoma) => stoma && go({ film: reading.id, stoma: stoma.number });
  return html`
    <${Picture} url=${pictureUrl(reading.id)} size=${size} stomata=${read} onTap=${tap} />
    <${Legend} stomata=${read} />`;
}

function Sightings({ reading, stoma }) {
  const followed = stoma.track != null;
  const answer = useApi(followed && `readings/${reading.id}/tracks/${stoma.track}`);
  const alone = { data: { sightings: [{ ...stoma, id: reading.id, taken_at: reading.taken_at, picture: true }] } };
  const sighting = ({ id, box, state, openness, taken_at, picture }) => html`
    <li key=${id} class=${state} aria-current=${id === reading.id ? "true" : null}>
      ${picture ? html`<${Photo} src=${pictureUrl(id, box)} alt=${STATES[state]} />` : html`<div class="gone">No picture</div>`}
      <${Meter} share=${barShare(state, openness)} />
      <time>${clockTime(taken_at)}</time>
    </li>`;
  return html`
    <p class="quiet">${longDate(reading.taken_at)}. ${followed ? "Bars show how far it is open." : "This stoma could not be followed."}</p>
    <${Loaded} answer=${followed ? answer : alone}>
      ${({ sightings }) => html`<ol class="film">${sightings.map(sighting)}</ol><${Legend} stomata=${sightings} />`}
    <//>`;
}

export function FilmStrip({ place }) {
  const answer = useApi(`readings/${encodeURIComponent(place.film)}`);
  function day({ reading, stomata }) {
    const stoma = stomata.find(({ number }) => String(number) === place.stoma);
    return stoma ? html`<${Sightings} reading=${reading} stoma=${stoma} />` : html`<${Empty}>That stoma is no longer stored.<//>`;
  }
  return html`<${Sheet} title="One stoma’s day" onClose=${() => leave("film", "stoma")}><${Loaded} answer=${answer}>${day}<//><//>`;
}
