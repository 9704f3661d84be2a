// The leaf, the climate and advice over a day, week or season.
import { html, useMemo } from "../vendor/htm-preact.js";
import { download, useApi } from "../shared/api.js";
import { Action } from "../shared/controls.js";
import { StoredFrame } from "../shared/frame.js";
import { Card, Empty, Facts, IconButton, Loaded, Segments, useInSight } from "../shared/parts.js";
import { go } from "../shared/place.js";
import { Advice, Figures, detailsOf, inShort } from "../shared/reading.js";
import { DailyReport } from "../shared/report.js";
import { STATUSES, addDays, counted, dateTime, dayOf, localTime, shortDate } from "../shared/words.js";
import { Chart } from "./chart.js";
import { Events } from "./events.js";
import { panelsOf, seconds } from "./panels.js";

const RANGES = { day: "Day", week: "Week", season: "Season" };
const DAYS = { day: 1, week: 7, season: 182 };
const POLL_S = 60;

// Back leads out of a frame in one step, however many were looked at.
const showFrame = (place, which) => go({ frame: null, at: null, ...which }, { replace: Boolean(place.frame || place.at) });

function Toolbar({ range, day, today, turn }) {
  const pick = ({ target }) => target.validity.valid && turn(range, target.value, { replace: true });
  return html`
    <div class="wide toolbar">
      <${Segments} label="Range" options=${RANGES} value=${range} onChange=${(name) => turn(name, day)} />
      <div class="row">
        <${IconButton} name="back" label="Earlier" onClick=${() => turn(range, addDays(day, -DAYS[range]))} />
        <label class="period">
          ${range !== "day" && "Up to"}
          <input type="date" aria-label="Date" required min="1971-01-01" max=${today} value=${day} onChange=${pick} />
        </label>
        <${IconButton} name="on" label="Later" disabled=${day >= today} onClick=${() => turn(range, addDays(day, DAYS[range]))} />
      </div>
    </div>`;
}

function Refused({ statuses }) {
  const refused = Object.entries(statuses).filter(([status]) => status !== "ok");
  const count = refused.reduce((sum, [, each]) => sum + each, 0);
  return count > 0 && html`
    <p class=${count > (statuses.ok ?? 0) ? "notice marginal" : "quiet"}>
      ${count} of ${counted(count + (statuses.ok ?? 0), "frame")} gave no measurement. Most often, ${STATUSES[refused[0][0]].toLowerCase()}.
    </p>`;
}

function Moment({ answer, place, onDay }) {
  const { reading, previous, next } = answer.data ?? {};
  const anchor = useInSight(reading?.id);
  const steps = html`<div class="row">
    <${IconButton} name="back" label="Earlier frame" disabled=${!previous} onClick=${() => showFrame(place, { frame: previous })} />
    <${IconButton} name="on" label="Later frame" disabled=${!next} onClick=${() => showFrame(place, { frame: next })} />
  </div>`;
  const body = (frame) => html`
    <div ref=${anchor} class="stack anchor"><${StoredFrame} frame=${frame} /></div>
    <b>${inShort(reading)}</b>
    <${Figures} reading=${reading} />
    ${frame.advice && html`<${Advice} advice=${frame.advice} />`}
    <${Facts} rows=${detailsOf(reading)} />
    ${onDay && html`<button onClick=${() => onDay(dayOf(reading.taken_at))}>Show that day</button>`}`;
  return html`<${Card} name="moment" title=${reading ? dateTime(reading.taken_at) : "Frame"} aside=${steps}><${Loaded} answer=${answer}>${body}<//><//>`;
}

function Charts({ answer, picked, onPick }) {
  const { data } = answer;
  const panels = useMemo(() => data && panelsOf(data), [data]);
  const nearest = (time) => panels.readingTimes.toSorted((a, b) => Math.abs(a - time) - Math.abs(b - time))[0] ?? time;
  const chart = (panel) => html`<${Chart} ...${panel} heads=${panel === panels.leaf[0]} span=${panels.span} marks=${panels.marks}
    picked=${picked} onPick=${(time) => onPick(nearest(time))} />`;
  const loaded = (content) => html`<${Loaded} answer=${answer}>${content}<//>`;
  const leaf = () => html`
    <${Refused} statuses=${data.statuses} />
    ${data.points.length
      ? html`
          ${panels.leaf.map(chart)}
          <ul class="legend marks">
            <li class="series">New leaf or settings</li><li class="alert">Alert</li><li class="note">Note</li><li class="refused">No measurement</li>
          </ul>
          <p class="quiet">
            ${data.points.some(({ ok }) => ok > 1) ? "The band spans the readings pooled in each point." : "The band is the 95% interval."}
            ${" "}Tap a chart to see that frame.<span class="keys"> Or use ← → and Enter.</span>
          </p>`
      : html`<${Empty} title="No readings">Nothing was measured ${data.range === "season" && "by day "}in this period.<//>`}`;
  const advice = () => html`
    ${panels.advice ? chart(panels.advice) : html`<p class="quiet">No change was advised in this period.</p>`}
    ${panels.advice?.withheld && html`<p class="quiet">${panels.advice.withheld} of these changes were only shown here, and not sent.</p>`}`;
  const last = data && Date.parse(data.until) - 1;
  const period = data && `${data.range === "day" ? "" : `${shortDate(data.since)} – `}${shortDate(last)} ${dayOf(last).slice(0, 4)}`;
  return html`
    <div class="column" data-range=${data?.range}>
      <${Card} name="first" title="The leaf" aside=${html`<time class="quiet">${period}</time>`}>${loaded(leaf)}<//>
      ${panels?.climate.length > 0 &&
      html`<${Card} name="late" title=${data.range === "season" ? "Climate, 9 to 17 h" : "Climate"}>${loaded(() => panels.climate.map(chart))}<//>`}
      ${data?.points.length > 0 && html`<${Card} name="late" title="Advice">${loaded(advice)}<//>`}
    </div>`;
}

export function History({ state, camera, place }) {
  const range = Object.hasOwn(RANGES, place.range) ? place.range : "day";
  const day = /^\d{4}-\d\d-\d\d$/.test(place.day) && Date.parse(place.day) && place.day < state.today ? place.day : state.today;
  const growing = day === state.today ? { every: POLL_S, version: camera.reading?.id } : {};
  const history = useApi(`cameras/${camera.id}/history?range=${range}&day=${day}`, growing);
  const nearest = place.at && `cameras/${camera.id}/nearest?pictured=1&at=${encodeURIComponent(place.at)}`;
  const frame = useApi(place.frame ? `readings/${encodeURIComponent(place.frame)}` : nearest);

  const turn = (name, to, how) => go({ range: name, day: to < state.today ? to : null, frame: null, at: null }, how);
  const takenAt = frame.data?.reading.taken_at;
  const noteAt = takenAt ? localTime(takenAt) : day < state.today && `${day}T12:00`;
  const selection = new URLSearchParams({ camera: camera.id, since: addDays(day, 1 - DAYS[range]), until: day });
  return html`
    <${Toolbar} range=${range} day=${day} today=${state.today} turn=${turn} />
    <${Charts} answer=${history} picked=${takenAt && seconds(takenAt)} onPick=${(time) => showFrame(place, { at: new Date(1000 * time).toISOString() })} />
    <div class="column">
      ${(place.frame || place.at) && html`<${Moment} answer=${frame} place=${place} onDay=${range !== "day" && ((to) => turn("day", to))} />`}
      ${range === "day" && html`<${DailyReport} state=${state} camera=${camera} day=${day} />`}
      <${Events} key="events" history=${history.stale ? null : history.data} camera=${camera} place=${place} at=${noteAt} />
      <${Card} key="export" name="late" title="Export this ${range}">
        <div class="row even">
          <${Action} work=${() => download(`readings.csv?${selection}`)}>Readings as CSV<//>
          <${Action} work=${() => download(`events.csv?${selection}`)}>Events as CSV<//>
        </div>
        <p class="quiet">The last column has the time in ${state.zone}, as the charts do. Other times are UTC.</p>
      <//>
    </div>`;
}
