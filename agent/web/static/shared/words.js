// How values are shown. Times are the greenhouse's, wherever the phone is.
export const GRADES = { closed: "Closed", sopen: "Slightly open", mopen: "Moderately open", lopen: "Fully open" };
export const STATES = { ...GRADES, open: "Open", unreadable: "Unreadable", stoma: "Can’t tell", rejected: "Not a stoma" };

export const STATUSES = {
  dark: "The picture is too dark",
  overexposed: "The picture is too bright",
  blurred: "The picture is blurred",
  frozen: "The camera repeats one frame",
  no_leaf: "No stomata are seen",
  too_small: "The stomata are too small to read",
  too_few: "Too few stomata can be read",
  unresolved: "The pores cannot be made out",
  camera_fault: "The camera has failed",
  model_fault: "The model has failed",
};

export const MODES = { observe: "Observe", trial: "Trial", advise: "Advise" };

// Where the daemon's own word for an event or an alert is not a grower's.
const TITLES = {
  pause: "Paused",
  resume: "Resumed",
  calibrated: "Scale changed",
  label_check: "Checked against your labels",
  no_climate: "A climate sensor is silent",
  provider_fallback: "The model does not run as intended",
  pipeline_fault: "Pictures give no reading",
  clock_untrusted: "The clock is wrong",
};

const MARKS = { note: "note", leaf_changed: "series", model_changed: "series", settings_changed: "series", alert_raised: "alert" };

export const sentence = (word) => TITLES[word] ?? word[0].toUpperCase() + word.slice(1).replaceAll("_", " ");

/** An event's title and text. An alert's text begins with its code. */
export function describe(event) {
  const [, code, message] = (event.kind.startsWith("alert") && event.text.match(/^(\w+): (.*)/s)) || [];
  if (!code) return [sentence(event.kind), event.text];
  return event.kind === "alert_raised" ? [sentence(code), message] : [`Cleared: ${sentence(code)}`];
}

/** An event's kind of mark on the charts, if it has one. */
export const markOf = ({ kind }) => MARKS[kind];

export const percent = (ratio) => (ratio == null ? "–" : `${Math.round(100 * ratio)}%`);
export const signed = (value, unit, decimals = 1) => `${value > 0 ? "+" : value < 0 ? "−" : ""}${+Math.abs(value).toFixed(decimals)}${unit}`;
export const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

export let zone;
const formats = new Map();

export function setZone(name) {
  try {
    zone = Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    zone = "UTC";
  }
}

function format(moment, options) {
  const key = JSON.stringify([zone, options]);
  if (!formats.has(key)) formats.set(key, Intl.DateTimeFormat("en-GB", { timeZone: zone, ...options }));
  return formats.get(key).format(new Date(moment));
}

export const clockTime = (moment) => format(moment, { hour: "2-digit", minute: "2-digit" });
export const shortDate = (moment) => format(moment, { day: "numeric", month: "short" });
export const longDate = (moment) => format(moment, { weekday: "short", day: "numeric", month: "short", year: "numeric" });
export const calendarDate = (day) => format(day, { day: "numeric", month: "long", timeZone: "UTC" });
export const dateTime = (moment) => `${shortDate(moment)}, ${clockTime(moment)}`;
export const dayOf = (moment) => format(moment, { dateStyle: "short" }).split("/").reverse().join("-");
export const localTime = (moment) => `${dayOf(moment)}T${clockTime(moment)}`;
export const addDays = (day, days) => new Date(Date.parse(day) + days * 864e5).toISOString().slice(0, 10);

export function duration(seconds) {
  if (seconds < 60) return `${Math.floor(seconds)} s`;
  const hours = seconds / 3600;
  return hours < 1.5 ? `${Math.round(60 * hours)} min` : hours < 48 ? `${Math.round(hours)} h` : `${Math.round(hours / 24)} days`;
}

export function ago(moment, now) {
  const seconds = (Date.parse(now) - Date.parse(moment)) / 1000;
  return seconds < -60 ? dateTime(moment) : seconds < 60 ? "just now" : `${duration(seconds)} ago`;
}
