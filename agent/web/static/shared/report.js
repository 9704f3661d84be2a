// The daily report, in the daemon's own words.
import { html } from "../vendor/htm-preact.js";
import { useApi } from "./api.js";
import { Card } from "./parts.js";
import { addDays, calendarDate } from "./words.js";

/** Of `day`, or else the newest. A day that is not over has none. */
export function DailyReport({ state, camera, day }) {
  const { data, stale } = useApi(`cameras/${camera.id}/report${day ? `?day=${day}` : ""}`, { version: camera.reading?.id });
  if (stale || !data?.report) return null;
  const { report } = data;
  return html`
    <${Card} name="daily" title=${report.day === addDays(state.today, -1) ? "Yesterday" : `Report of ${calendarDate(report.day)}`}>
      <ul>${report.text.split(/(?<=\.) /).map((sentence) => html`<li>${sentence}</li>`)}</ul>
    <//>`;
}
