// Ratio, climate and advice over a day, week or season.
import { html, useEffect, useMemo, useRef, useState } from "./vendor/htm-preact.js";
import { act, useApi } from "./api.js";
import { Chart } from "./chart.js";
import { StoredFrame } from "./frame.js";
import { Offsets, Ratio, climateOf } from "./now.js";
import { Card, Empty, Facts, IconButton, Segments, submitted } from "./parts.js";
import { addDays, dateTime, dayOf, describe, longDate, markOf, percent, shortDate, signed } from "./words.js";

const DAYS = { day: 1, week: 7, season: 182 };
const FEW_EVENTS = 6;
const seconds = (moment) => Date.parse(moment) / 1000;

/** The points, with a blank wherever the series changes or readings are missing, so that no line crosses there. */
function withBreaks({ points, step_s }) {
  const timed = points.map((point) => ({ ...point, time: (seconds(point.at) + seconds(point.last_at)) / 2 }));
  const gaps = timed.slice(1).map((point, n) => point.time - timed[n].time);
  const usual = Math.max(step_s, gaps.toSorted((a, b) => a - b)[gaps.length >> 1] ?? 0);
  return timed.flatMap((point, n) => {
    const broken = n > 0 && (point.series_id !== timed[n - 1].series_id || gaps[n - 1] > 2.5 * usual);
    return broken ? [{ time: point.time - gaps[n - 1] / 2 }, point] : [point];
  });
}

function panelsOf(history, now) {
  const span = [seconds(history.since), seconds(history.until)];
  const points = withBreaks(history);
  const times = points.map(({ time }) => time);
  const column = (key) => points.map((point) => point[key] ?? null);
  const line = (key, label, colour, unit, more) => ({ label, colour, values: column(key), text: (value) => value + unit, ...more });
  const present = (lines) => lines.filter(({ values }) => values.some((value) => value != null));
  const pair = (...lines) => ({ times, height: 120, lines: present(lines).map((each, n) => ({ ...each, scale: n ? "right" : "left" })) });

  const end = Math.min(span[1], seconds(now));
  const advice = history.advice.filter(({ at }) => seconds(at) < end);
  const offset = (key, label, colour, unit) => {
    const values = advice.map((row) => row[key]);
    return { label, colour, stepped: true, values: [...values, values.at(-1)], text: (value) => signed(value, unit) };
  };
  const offsets = [
    offset("light_offset_pct", "Light", "sun", "%"),
    offset("temperature_offset_c", "Temp.", "heat", " °C"),
    offset("humidity_offset_pct", "Humidity", "water", " pts"),
  ];
  const shares = { text: percent, tick: percent };
  const ratios =
    history.range === "season"
      ? [line("open_ratio", "9 to 17 h", "accent", "", shares), line("night_ratio", "0 to 4 h", "quiet", "", shares)]
      : [line("open_ratio", "Open", "accent", "", shares)];
  return {
    span,
    marks: history.events.map((event) => [seconds(event.at), markOf(event)]).filter(([, kind]) => kind),
    ratio: { times, height: 220, lines: ratios, band: [column("low"), column("high")], range: [0, 1], heads: true },
    climate: [
      pair(line("temperature_c", "Temperature", "heat", " °C"), line("humidity_pct", "Humidity", "water", "%")),
      pair(line("vpd_kpa", "VPD", "series", " kPa"), line("light_umol", "Light", "sun", " µmol")),
      pair(line("co2_ppm", "CO₂", "quiet", " ppm")),
    ].filter(({ lines }) => lines.length),
    advice: offsets.some(({ values }) => values.some(Boolean)) && {
      times: [...advice.map(({ at }) => Math.max(span[0], seconds(at))), end],
      height: 130,
      lines: offsets,
    },
  };
}

function Moment({ frame, onStep, onDay }) {
  const card = useRef();
  const { reading, advice, previous, next } = frame;
  useEffect(() => void card.current.scrollIntoView({ block: "nearest", behavior: "smooth" }), [reading.id]);
  const steps = html`<div class="row">
    <${IconButton} name="back" label="Earlier frame" disabled=${!previous} onClick=${() => onStep(previous)} />
    <${IconButton} name="on" label="Later frame" disabled=${!next} onClick=${() => onStep(next)} />
  </div>`;
  return html`
    <${Card} name="moment" title=${dateTime(reading.taken_at)} aside=${steps}>
      <div ref=${card} class="anchor"><${StoredFrame} frame=${frame} /></div>
      <${Ratio} reading=${reading} />
      ${advice && html`<${Offsets} advice=${advice} />`}
      <${Facts} rows=${climateOf(reading)} />
      ${onDay && html`<button onClick=${() => onDay(dayOf(reading.taken_at))}>Show that day</button>`}
    <//>`;
}

function Events({ events, camera, onAdded }) {
  const [all, showAll] = useState(false);
  const add = submitted(async (fields, form) => {
    if (!(await act(`cameras/${camera.id}/note`, fields, "Note saved"))) return;
    form.reset();
    onAdded();
  });
  return html`
    <${Card} name="late" title="Events">
      <form class="row" onSubmit=${add}>
        <input name="text" maxlength="500" required placeholder="Watered, sprayed…" aria-label="Note" />
        <button>Add note</button>
      </form>
      <ol class="events">
        ${events.slice(0, all ? undefined : FEW_EVENTS).map((event) => {
          const [title, text] = describe(event);
          return html`<li style=${{ "--tone": `var(--${markOf(event) ?? "unreadable"})` }}>
            <b>${title}</b><time>${dateTime(event.at)}</time>${text && html`<p>${text}</p>`}
          </li>`;
        })}
      </ol>
      ${!all && events.length > FEW_EVENTS && html`<button onClick=${() => showAll(true)}>Show ${events.length - FEW_EVENTS} more</button>`}
    <//>`;
}

export function History({ state, camera }) {
  const [range, setRange] = useState("day");
  const [chosenDay, setDay] = useState();
  const [framePath, setFramePath] = useState();
  const day = chosenDay ?? state.today;
  const version = range === "day" && day === state.today && camera.reading?.id;
  const { data, error, reload } = useApi(`cameras/${camera.id}/history?range=${range}&day=${day}`, { version });
  const { data: frame } = useApi(framePath);
  const panels = useMemo(() => data && panelsOf(data, state.at), [data]);
  const go = (name, to) => (setRange(name), setDay(to < state.today ? to : undefined), setFramePath());
  if (!data) return error ? html`<p class="notice poor wide">${error.message}</p>` : null;

  const last = Date.parse(data.until) - 1;
  const shared = {
    span: panels.span,
    marks: panels.marks,
    picked: frame && seconds(frame.reading.taken_at),
    onPick(time) {
      const [drawn] = panels.ratio.times.toSorted((a, b) => Math.abs(a - time) - Math.abs(b - time));
      setFramePath(`cameras/${camera.id}/nearest?at=${new Date(drawn * 1000).toISOString()}`);
    },
  };
  const selection = new URLSearchParams({ camera: camera.id, since: data.since, until: data.until });
  const pooled = data.points.some(({ ok }) => ok > 1);
  return html`
    <div class="wide toolbar">
      <${Segments} label="Range" options=${{ day: "Day", week: "Week", season: "Season" }} value=${range} onChange=${(name) => go(name, day)} />
      <div class="row">
        <${IconButton} name="back" label="Earlier" onClick=${() => go(range, addDays(day, -DAYS[range]))} />
        <b class="period">${data.range === "day" ? longDate(last) : `${shortDate(data.since)} – ${shortDate(last)} ${dayOf(last).slice(0, 4)}`}</b>
        <${IconButton} name="on" label="Later" disabled=${day >= state.today} onClick=${() => go(range, addDays(day, DAYS[range]))} />
      </div>
    </div>
    <div class="column" data-range=${data.range}>
      <${Card} name="first" title="Open stomata">
        ${data.points.length
          ? html`
              <${Chart} ...${panels.ratio} ...${shared} />
              <ul class="legend marks"><li class="series">New series</li><li class="alert">Alert</li><li class="note">Note</li></ul>
              <p class="quiet">
                ${pooled ? "The band spans the readings pooled in each point." : "The band is the 95% interval."} Tap the chart to see that frame.
              </p>`
          : html`<${Empty} title="No readings">Nothing was measured ${range === "season" && "by day "}in this period.<//>`}
      <//>
      ${panels.climate.length > 0 &&
      html`<${Card} name="late" title=${data.range === "season" ? "Climate, 9 to 17 h" : "Climate"}>${panels.climate.map((panel) => html`<${Chart} ...${panel} ...${shared} />`)}<//>`}
      ${data.points.length > 0 &&
      html`<${Card} name="late" title="Advice">
        ${panels.advice ? html`<${Chart} ...${panels.advice} ...${shared} />` : html`<p class="quiet">No change was advised in this period.</p>`}
        ${panels.advice && data.advice.some((row) => row.observed_only) && html`<p class="quiet">In observe mode these offsets were not sent.</p>`}
      <//>`}
    </div>
    <div class="column">
      ${frame && html`<${Moment} frame=${frame} onStep=${(id) => setFramePath(`readings/${id}`)} onDay=${range !== "day" && ((to) => go("day", to))} />`}
      <${Events} events=${data.events} camera=${camera} onAdded=${() => (setDay(), reload())} />
      <${Card} name="late" title="Export this ${range}">
        <div class="row even">
          <a class="button" href="api/readings.csv?${selection}">Readings as CSV</a>
          <a class="button" href="api/events.csv?${selection}">Events as CSV</a>
        </div>
      <//>
    </div>`;
}
