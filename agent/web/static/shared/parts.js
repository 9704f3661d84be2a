// Small pieces that the views share.
import { html, useEffect, useRef } from "../vendor/htm-preact.js";

const ICONS = {
  now: "M12 2.5c5 0 7.5 4.5 7.5 9.5s-2.5 9.5-7.5 9.5S4.5 17 4.5 12 7 2.5 12 2.5zm0 4.5q4 5 0 10-4-5 0-10z",
  history: "M3 4v16h18M7 15l4-6 4 4 5-7",
  teach: "M2 9l10-5 10 5-10 5zm4 2.5V17q6 4.5 12 0v-5.5",
  setup: "M4 8V4h4m8 0h4v4m0 8v4h-4m-8 0H4v-4m8-7a3 3 0 100 6 3 3 0 000-6z",
  settings: "M4 7h9m4 0h3M4 17h3m4 0h9M15 5a2 2 0 100 4 2 2 0 000-4zM9 15a2 2 0 100 4 2 2 0 000-4z",
  back: "M15 5l-7 7 7 7",
  on: "M9 5l7 7-7 7",
  close: "M6 6l12 12M18 6L6 18",
};

export const Icon = ({ name }) => html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;

export const IconButton = ({ name, label, ...rest }) =>
  html`<button type="button" class="round" aria-label=${label} ...${rest}><${Icon} name=${name} /></button>`;

export const Card = ({ title, aside, name = "", children }) => html`
  <section class="card ${name}">
    ${title && html`<header><h2>${title}</h2>${aside}</header>`}
    ${children}
  </section>`;

export const Empty = ({ title, children }) => html`<div class="empty">${title && html`<h3>${title}</h3>`}<p>${children}</p></div>`;

export const Segments = ({ label, options, value, onChange }) => html`
  <div class="segments" role="group" aria-label=${label}>
    ${Object.entries(options).map(
      ([key, text]) => html`<button type="button" aria-pressed=${String(key === value)} onClick=${() => key === value || onChange(key)}>${text}</button>`,
    )}
  </div>`;

/** Label and value pairs, with a level if one is amiss. Those with no value are left out. */
export const Facts = ({ rows }) => html`
  <dl class="facts">
    ${rows.filter(([, value]) => value).map(([label, value, level]) => html`<div><dt>${label}</dt><dd class=${level || ""}>${value}</dd></div>`)}
  </dl>`;

export const Meter = ({ share }) => html`<div class="meter"><i style=${{ width: `${Math.min(100, 100 * share)}%` }}></i></div>`;

/** Shows an answer of `useApi` through its one child, a function of the data, and says so while that is not current. */
export function Loaded({ answer: { data, error, stale }, children }) {
  const problem = error && `${error.message} ${error.status < 500 ? "" : "Trying again…"}`;
  if (!data) return html`<${Empty}>${problem ?? "Loading…"}<//>`;
  return html`
    <div class="stack" inert=${Boolean(stale)}>
      ${error && html`<p class="notice marginal">This may be out of date. ${problem}</p>`}
      ${children(data)}
    </div>`;
}

/** A ref for an element that scrolls into sight whenever there is a new `subject`. */
export function useInSight(subject) {
  const element = useRef();
  useEffect(() => void (subject && element.current?.scrollIntoView({ block: "nearest" })), [subject]);
  return element;
}
