// Turns a period's points, advice and events into what the charts draw.
import { markOf, percent, signed } from "../shared/words.js";

export const seconds = (moment) => Date.parse(moment) / 1000;

/** The points, with a blank wherever the series changes or readings are missing, so that no line crosses there. */
function withBreaks({ points, gap_s }) {
  const timed = points.map((point) => ({ ...point, time: (seconds(point.at) + seconds(point.last_at)) / 2 }));
  return timed.flatMap((point, n) => {
    const before = timed[n - 1];
    const broken = before && (point.series_id !== before.series_id || point.time - before.time > gap_s);
    return broken ? [{ time: (point.time + before.time) / 2 }, point] : [point];
  });
}

function advicePanel({ advice, advised_until }, start) {
  const offset = (key, label, colour, unit) => {
    const values = advice.map((row) => row[key]);
    return { label, colour, stepped: true, values: [...values, values.at(-1)], text: (value) => signed(value, unit) };
  };
  const lines = [
    offset("light_offset_pct", "Light", "sun", "%"),
    offset("temperature_offset_c", "Temp.", "heat", " °C"),
    offset("humidity_offset_pct", "Humidity", "water", " pts"),
  ];
  const times = [...advice.map(({ at }) => Math.max(start, seconds(at))), seconds(advised_until)];
  const changes = advice.filter((_, n) => times[n + 1] > start && lines.some(({ values }) => values[n]));
  const unsent = changes.filter((row) => row.observed_only).length;
  return changes.length > 0 && { times, height: 130, lines, withheld: unsent > 0 && (unsent < changes.length ? "Some" : "All") };
}

export function panelsOf(history) {
  const span = [seconds(history.since), seconds(history.until)];
  const points = withBreaks(history);
  const times = points.map(({ time }) => time);
  const column = (key) => points.map((point) => point[key] ?? null);
  const line = (key, label, colour, unit, more) => ({ label, colour, values: column(key), text: (value) => value + unit, ...more });
  const present = (lines) => lines.filter(({ values }) => values.some((value) => value != null));
  const pair = (...lines) => ({ times, height: 120, lines: present(lines).map((each, n) => ({ ...each, scale: n ? "right" : "left" })) });
  const share = (key, label, colour) => line(key, label, colour, "", { text: percent, tick: percent });
  const shares = (key, nightKey, label) =>
    history.range === "season" ? [share(key, `${label}, 9 to 17 h`, "accent"), share(nightKey, "0 to 4 h", "quiet")] : [share(key, label, "accent")];

  const openings = shares("relative_opening", "night_opening", "Width, of their widest");
  const widest = Math.max(1, ...openings.flatMap(({ values }) => values));
  const opening = present(openings).length > 0 && { times, height: 200, lines: openings, range: [0, widest] };
  const ratio = { times, height: opening ? 130 : 220, lines: shares("open_ratio", "night_ratio", "Stomata open"), band: [column("low"), column("high")], range: [0, 1] };
  return {
    span,
    marks: [
      ...points.filter(({ ok }) => ok === 0).map(({ time }) => [time, "refused"]),
      ...history.events.map((event) => [seconds(event.at), markOf(event)]).filter(([, kind]) => kind),
    ],
    readingTimes: points.filter(({ readings }) => readings).map(({ time }) => time),
    leaf: [opening, ratio].filter(Boolean),
    climate: [
      pair(line("temperature_c", "Temperature", "heat", " °C"), line("humidity_pct", "Humidity", "water", "%")),
      pair(line("vpd_kpa", "VPD", "series", " kPa"), line("light_umol", "Light", "sun", " µmol")),
      pair(line("co2_ppm", "CO₂", "quiet", " ppm")),
    ].filter(({ lines }) => lines.length),
    advice: advicePanel(history, span[0]),
  };
}
