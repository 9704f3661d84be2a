"""A day, week or season of one camera, thinned for a chart: ratio, climate, advice and events."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import chain, groupby, pairwise
from operator import itemgetter
from sqlite3 import Connection
from statistics import median

from agent.advice.message import VALID_FOR_S
from agent.core.clock import parse_timestamp, timestamp
from agent.storage.queries import Selection, Span, midnight, readings, spans_of
from agent.storage.readonly import Record, records

RANGES = {"day": 1, "week": 7, "season": 182}
STEPS = {"day": timedelta(minutes=5), "week": timedelta(minutes=30), "season": timedelta(days=1)}
# A mean of day and night together would say nothing, so a season shows these local hours.
DAYTIME, NIGHT = (9, 17), (0, 4)
MAX_EVENTS = 300
MISSED = 2.5  # intervals without a reading: one may be late or lost, but not two
SLOWEST_PACE_S = 3600.0
ANALYSED_WITHIN = timedelta(minutes=1)

# A lone reading's band is its 95% interval. That of several runs from the lowest ratio to the highest.
_POINTS = """
SELECT span.key AS span, min(taken_at) AS at, max(taken_at) AS last_at, series_id, count(*) AS readings,
    count(open_ratio) AS ok,
    round(1.0 * sum(open) FILTER (WHERE status = 'ok') / sum(open + closed) FILTER (WHERE status = 'ok'), 3)
        AS open_ratio,
    CASE count(open_ratio) WHEN 1 THEN min(open_ratio_low) ELSE min(open_ratio) END AS low,
    CASE count(open_ratio) WHEN 1 THEN max(open_ratio_high) ELSE max(open_ratio) END AS high,
    round(avg(relative_opening), 3) AS relative_opening, round(avg(mean_pore_width_um), 2) AS mean_pore_width_um,
    round(avg(temperature_c), 1) AS temperature_c, round(avg(humidity_pct)) AS humidity_pct,
    round(avg(vpd_kpa), 2) AS vpd_kpa, round(avg(light_umol)) AS light_umol, round(avg(co2_ppm)) AS co2_ppm
FROM json_each(:spans) AS span CROSS JOIN reading
    ON camera = :camera AND taken_at >= json_extract(value, '$[1]') AND taken_at < json_extract(value, '$[2]')
GROUP BY span.key, series_id ORDER BY min(taken_at)
"""

LEVERS = "light_offset_pct", "temperature_offset_c", "humidity_offset_pct"
_OFFSETS = *LEVERS, "observed_only"
_EVENTS = "FROM event WHERE at >= :since AND at < :until AND coalesce(camera, :camera) = :camera"


@dataclass(frozen=True)
class Period:
    camera: str
    range: str
    last_day: date
    zone: tzinfo

    @property
    def days(self) -> list[date]:
        return [self.last_day - timedelta(back) for back in reversed(range(RANGES[self.range]))]

    @property
    def selection(self) -> Selection:
        since, until = self.days[0], self.last_day + timedelta(1)
        return Selection(self.camera, midnight(since, self.zone), midnight(until, self.zone))


def timeline(connection: Connection, period: Period, now: datetime, interval_s: float) -> Record:
    """`interval_s` is today's schedule. No line should join points that lie over `gap_s` apart."""
    values, step_s = period.selection.values, STEPS[period.range].total_seconds()
    pace_s = usual_wait_s(connection, period.selection, interval_s)
    events, advised_until = _events(connection, values), min(str(values["until"]), timestamp(now))
    [event_count] = connection.execute(f"SELECT count(*) {_EVENTS}", values).fetchone()
    return values | {
        "range": period.range,
        "step_s": step_s,
        "gap_s": max(1.75 * step_s, MISSED * pace_s),
        "points": _points(connection, period),
        "statuses": _statuses(connection, period.selection),
        "advice": changes_of_offset(connection, str(values["since"]), advised_until, pace_s),
        "advised_until": advised_until,
        "events": events,
        "events_left_out": event_count - len(events),
    }


def advice_after(connection: Connection, taken_at: str, next_taken_at: str | None) -> Record | None:
    """What was advised once a frame had been analysed."""
    analysed = min(timestamp(parse_timestamp(taken_at) + ANALYSED_WITHIN), next_taken_at or "~")
    query = f"""
        SELECT at, cause, reason, {", ".join(_OFFSETS)} FROM advice
        WHERE at < :analysed AND (at <= :taken_at OR cause NOT IN ('shutdown', 'paused'))
        ORDER BY at DESC, seq DESC LIMIT 1"""
    return next(iter(records(connection.execute(query, {"taken_at": taken_at, "analysed": analysed}))), None)


def _points(connection: Connection, period: Period) -> list[Record]:
    """No point mixes two series."""

    def pooled(spans: Iterable[Span]) -> dict[tuple[int, str], Record]:
        rows = records(connection.execute(_POINTS, {"camera": period.camera, "spans": json.dumps(list(spans))}))
        return {(row.pop("span"), row["series_id"]): row for row in rows}

    days, zone = period.days, period.zone
    if period.range != "season":
        return list(pooled(span for day in days for span in spans_of(day, zone, STEPS[period.range])).values())
    found, nights = (pooled(_hours_of(day, zone, hours) for day in days) for hours in (DAYTIME, NIGHT))
    for key in found.keys() & nights.keys():
        found[key] |= {"night_ratio": nights[key]["open_ratio"], "night_opening": nights[key]["relative_opening"]}
    return list(found.values())


def _hours_of(day: date, zone: tzinfo, hours: tuple[int, int]) -> Span:
    start, end = (timestamp(datetime.combine(day, time(hour), zone)) for hour in hours)
    return day.isoformat(), start, end


def _statuses(connection: Connection, selection: Selection) -> dict[str, int]:
    query = f"SELECT status, count(*) FROM reading WHERE {selection.condition} GROUP BY 1 ORDER BY 2 DESC"
    return dict(connection.execute(query, selection.values).fetchall())


def usual_wait_s(connection: Connection, selection: Selection, interval_s: float) -> float:
    """The usual wait between readings. The schedule may have been slower then, but a few readings cannot show that."""
    times = [parse_timestamp(at) for (at,) in readings(connection, selection, last=50, columns="taken_at")]
    waits = [(later - earlier).total_seconds() for earlier, later in pairwise(times)]
    return max(interval_s, min(median(waits), SLOWEST_PACE_S)) if len(waits) >= 6 else interval_s


def changes_of_offset(connection: Connection, since: str, until: str, pace_s: float) -> list[Record]:
    """Beginning with what was in force at the start."""
    first = "(SELECT coalesce(max(at), '') FROM advice WHERE at <= :since)"
    query = f"SELECT at, {', '.join(_OFFSETS)} FROM advice WHERE at >= {first} AND at < :until ORDER BY at"
    stored = records(connection.execute(query, {"since": since, "until": until}))
    silence = timedelta(seconds=max(VALID_FOR_S, 1.5 * pace_s))
    held = []
    for row, following in pairwise([*stored, {"at": until}]):
        held.append(row)
        if any(row[name] for name in LEVERS) and (at := _expiry(connection, row["at"], following["at"], silence)):
            held.append(row | dict.fromkeys(LEVERS, 0.0) | {"at": at})
    return [next(run) for _, run in groupby(held, itemgetter(*_OFFSETS))]


def _expiry(connection: Connection, since: str, until: str, silence: timedelta) -> str | None:
    """A daemon that is killed stores no end to its advice, but its readings stop, and its last message expires."""
    query = "SELECT taken_at FROM reading WHERE taken_at > ? AND taken_at < ? ORDER BY taken_at"
    signs_of_life = chain([since], (at for (at,) in connection.execute(query, [since, until])), [until])
    for last, following in pairwise(map(parse_timestamp, signs_of_life)):
        if following - last > silence:
            return timestamp(last + timedelta(seconds=VALID_FOR_S))
    return None


def _events(connection: Connection, values: Record) -> list[Record]:
    """Newest first. Where there are too many, notes are kept first and alerts last."""
    query = f"""
        SELECT seq, at, camera, kind, text FROM event WHERE seq IN (
            SELECT seq {_EVENTS} ORDER BY kind != 'note', kind LIKE 'alert%', at DESC LIMIT {MAX_EVENTS}
        ) ORDER BY at DESC, seq DESC"""
    return records(connection.execute(query, values))
