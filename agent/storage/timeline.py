"""A day, week or season of one camera, thinned for a chart: ratio, climate, advice and events."""

import json
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import groupby
from operator import itemgetter
from sqlite3 import Connection
from typing import Any

from agent.core.clock import timestamp
from agent.storage.queries import Selection, Span, midnight, spans_of
from agent.storage.readonly import Record, records

RANGES = {"day": 1, "week": 7, "season": 182}
STEPS = {"day": timedelta(minutes=5), "week": timedelta(minutes=30), "season": timedelta(days=1)}
# A mean of day and night together would say nothing, so a season shows these local hours.
DAYTIME, NIGHT = (9, 17), (0, 4)
MAX_EVENTS = 300

# A lone reading's band is its 95% interval. That of several runs from the lowest ratio to the highest.
_POINTS = """
SELECT span.key AS span, min(taken_at) AS at, max(taken_at) AS last_at, series_id, count(*) AS readings,
    count(open_ratio) AS ok,
    round(1.0 * sum(open) FILTER (WHERE status = 'ok') / sum(open + closed) FILTER (WHERE status = 'ok'), 3)
        AS open_ratio,
    CASE count(open_ratio) WHEN 1 THEN min(open_ratio_low) ELSE min(open_ratio) END AS low,
    CASE count(open_ratio) WHEN 1 THEN max(open_ratio_high) ELSE max(open_ratio) END AS high,
    round(avg(temperature_c), 1) AS temperature_c, round(avg(humidity_pct)) AS humidity_pct,
    round(avg(vpd_kpa), 2) AS vpd_kpa, round(avg(light_umol)) AS light_umol, round(avg(co2_ppm)) AS co2_ppm
FROM json_each(:spans) AS span CROSS JOIN reading
    ON camera = :camera AND taken_at >= json_extract(value, '$[1]') AND taken_at < json_extract(value, '$[2]')
GROUP BY span.key, series_id ORDER BY min(taken_at)
"""

_OFFSETS = "light_offset_pct", "temperature_offset_c", "humidity_offset_pct", "observed_only"


def timeline(connection: Connection, camera: str, name: str, last_day: date, zone: tzinfo) -> dict[str, Any]:
    """No point mixes two series."""
    days = [last_day - timedelta(back) for back in reversed(range(RANGES[name]))]
    values = Selection(camera, midnight(days[0], zone), midnight(last_day + timedelta(1), zone)).values

    def points(spans: Iterable[Span]) -> dict[tuple[int, str], Record]:
        rows = records(connection.execute(_POINTS, values | {"spans": json.dumps(list(spans))}))
        return {(row.pop("span"), row["series_id"]): row for row in rows}

    if name == "season":
        found, nights = (points(_hours_of(day, zone, hours) for day in days) for hours in (DAYTIME, NIGHT))
        for key in found.keys() & nights.keys():
            found[key]["night_ratio"] = nights[key]["open_ratio"]
    else:
        found = points(span for day in days for span in spans_of(day, zone, STEPS[name]))
    return values | {
        "range": name,
        "step_s": STEPS[name].total_seconds(),
        "points": list(found.values()),
        "advice": _changes_of_offset(connection, values),
        "events": _events(connection, values),
    }


def advice_at(connection: Connection, moment: str) -> Record | None:
    query = f"SELECT at, cause, reason, {', '.join(_OFFSETS)} FROM advice WHERE at <= ? ORDER BY at DESC LIMIT 1"
    return next(iter(records(connection.execute(query, [moment]))), None)


def _hours_of(day: date, zone: tzinfo, hours: tuple[int, int]) -> Span:
    start, end = (timestamp(datetime.combine(day, time(hour), zone)) for hour in hours)
    return day.isoformat(), start, end


def _changes_of_offset(connection: Connection, values: Record) -> list[Record]:
    """Beginning with what was in force at the start."""
    first = "(SELECT coalesce(max(at), '') FROM advice WHERE at <= :since)"
    query = f"SELECT at, {', '.join(_OFFSETS)} FROM advice WHERE at >= {first} AND at < :until ORDER BY at"
    return [next(run) for _, run in groupby(records(connection.execute(query, values)), itemgetter(*_OFFSETS))]


def _events(connection: Connection, values: Record) -> list[Record]:
    """Newest first. Where there are too many, alerts give way to the rest."""
    query = f"""
        SELECT at, camera, kind, text FROM event WHERE seq IN (
            SELECT seq FROM event WHERE at >= :since AND at < :until AND coalesce(camera, :camera) = :camera
            ORDER BY kind LIKE 'alert%', at DESC LIMIT {MAX_EVENTS}
        ) ORDER BY at DESC, seq DESC"""
    return records(connection.execute(query, values))
