// Picking sensors from what is heard on the broker.
import { html } from "../vendor/htm-preact.js";
import { useApi } from "../shared/api.js";
import { Amount, Choice, Settings } from "./fields.js";

const DEGREES = { C: "°C", F: "°F" };
const SENSORS = {
  temperature: ["Air temperature", DEGREES],
  humidity: ["Humidity", { "%": "%", fraction: "of 1" }],
  light: ["Light", { umol: "µmol/m²/s", lux: "lux", "W/m2": "W/m²" }],
  co2: ["CO2", { ppm: "ppm" }],
  leaf_temperature: ["Leaf temperature", DEGREES],
  lamps: ["Grow lamps on or off", {}],
};
const POLL_S = 2;

const idOf = ({ topic, path }) => JSON.stringify([topic, path ?? null]);
const where = ({ topic, path }) => (path ? `${topic} · ${path}` : topic);

function Sensor({ form, name, heard }) {
  const [label, units] = SENSORS[name];
  const key = (field) => `climate.${name}.${field}`;
  const chosen = form.now[key("topic")] && { topic: form.now[key("topic")], path: form.now[key("path")] };
  const fitting = heard.filter(({ value }) => name === "lamps" || typeof value === "number").toSorted((a, b) => (b.kind === name) - (a.kind === name));
  const options = { "": "None", ...(chosen && { [idOf(chosen)]: where(chosen) }) };
  for (const each of fitting) options[idOf(each)] = `${each.value} ${units[each.unit] ?? ""} – ${where(each)}`;
  function pick(id) {
    const [topic, path] = id ? JSON.parse(id) : [null, null];
    const guess = fitting.find((each) => idOf(each) === id)?.unit;
    const unit = guess in units ? guess : name === "light" ? null : Object.keys(units)[0];
    form.set({ [key("topic")]: topic, [key("path")]: path, [key("unit")]: unit ?? null });
  }
  return html`
    <${Choice} form=${form} name=${key("topic")} label=${label} options=${options} value=${chosen ? idOf(chosen) : ""} onChange=${pick} />
    ${chosen && Object.keys(units).length > 1 &&
    html`<${Choice} form=${form} name=${key("unit")} label="It reports in" required options=${{ ...(!form.now[key("unit")] && { "": "Choose" }), ...units }} />`}
    ${chosen && name === "light" &&
    html`<${Amount} form=${form} name=${key("transmission")} label="The share that reaches the crop: about 0.7 for a sensor outside" placeholder="1" />`}`;
}

/** A sensor with no topic loses its whole table. */
function amend({ values }) {
  const gone = Object.keys(SENSORS).map((name) => `climate.${name}`).filter((table) => values[`${table}.topic`] === null);
  const kept = Object.entries(values).filter(([key]) => !gone.some((table) => key.startsWith(`${table}.`)));
  return { values: Object.fromEntries([...kept, ...gone.map((table) => [table, null])]) };
}

export function Sensors({ settings: { values } }) {
  const { heard = [], problem } = useApi("settings/sensors", { every: POLL_S }).data ?? {};
  return html`<${Settings} values=${values} amend=${amend}>${(form) => html`
    <p class=${problem ? "notice marginal" : "quiet"}>
      ${problem ?? `Listening to the broker. Values heard so far: ${heard.length}. Some sensors speak only every few minutes.`}
    </p>
    ${Object.keys(SENSORS).map((name) => html`<${Sensor} key=${name} form=${form} name=${name} heard=${heard} />`)}`}<//>`;
}
