"""Questions put to the readings."""

import json
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from itertools import pairwise
from sqlite3 import Connection
from typing import Literal

from agent.core.clock import parse_timestamp, timestamp
from agent.core.reading import FIELDS
from agent.storage.readonly import Query

Period = Literal["hour", "day"]
Span = tuple[str, str, str]  # label, start and end

READING_COLUMNS = ", ".join(f'"{name}"' for name in FIELDS)
_HOUR = timedelta(hours=1)
_ON_THE_HOUR = ":00:00.000Z"
_MOST_HOURS = 26  # UTC hours that one local day can touch

# Spans of whole UTC hours are added up from `tally`, which a trigger keeps, and any others from the readings.
# CROSS JOIN fixes the order of the loops: one index range for each span.
_SUMMARIES = """
WITH span AS (
    SELECT key, json_extract(value, '$[0]') AS label, json_extract(value, '$[1]') AS since,
        json_extract(value, '$[2]') AS until, json_extract(value, '$[3]') AS whole
    FROM json_each(:spans) LIMIT -1
), part AS (
    SELECT key, label, camera, series_id, first_seq, readings, ok, open, closed, open_ratio_min, open_ratio_max,
        openness_sum, openness_count
    FROM span CROSS JOIN tally ON whole AND hour >= since AND hour < until
    UNION ALL
    SELECT key, label, camera, series_id, seq, 1, status = 'ok', CASE status WHEN 'ok' THEN open END,
        CASE status WHEN 'ok' THEN closed END, open_ratio, open_ratio, mean_openness, mean_openness IS NOT NULL
    FROM span CROSS JOIN reading INDEXED BY reading_by_time ON NOT whole AND taken_at >= since AND taken_at < until
)
SELECT label AS start, camera, series_id, sum(readings) AS readings, sum(ok) AS ok, sum(open) AS open,
    sum(closed) AS closed, round(1.0 * sum(open) / (sum(open) + sum(closed)), 3) AS open_ratio,
    min(open_ratio_min) AS open_ratio_min, max(open_ratio_max) AS open_ratio_max,
    round(sum(openness_sum) / sum(openness_count), 3) AS mean_openness
FROM part WHERE :camera IS NULL OR camera = :camera
GROUP BY key, camera, series_id ORDER BY key, camera, min(first_seq)
"""
# The same, with nothing left to add up.
_WHOLE_HOURS = """
SELECT label_of(hour) AS start, camera, series_id, readings, ok, open, closed,
    round(1.0 * open / (open + closed), 3) AS open_ratio, open_ratio_min, open_ratio_max,
    round(openness_sum / openness_count, 3) AS mean_openness
FROM tally WHERE hour >= :since AND hour < :until AND (:camera IS NULL OR camera = :camera)
ORDER BY hour, camera, first_seq
"""
_EVENTS = """
SELECT at, camera, kind, text FROM event
WHERE at >= :since AND at < :until AND (:camera IS NULL OR coalesce(camera, :camera) = :camera) ORDER BY at, seq"""


@dataclass(frozen=True)
class Selection:
    camera: str | None = None
    since: datetime | None = None  # included
    until: datetime | None = None  # excluded

    @property
    def condition(self) -> str:
        return "camera = :camera AND " * bool(self.camera) + "taken_at >= :since AND taken_at < :until"

    @property
    def values(self) -> dict[str, str | None]:
        since, until = timestamp(self.since) if self.since else "", timestamp(self.until) if self.until else "~"
        return {"camera": self.camera or None, "since": since, "until": until}


def readings(
    connection: Connection, selection: Selection, last: int | None = None, columns: str = READING_COLUMNS
) -> Query:
    """Oldest first; with `last`, only that many of the newest."""
    chosen = selection.condition
    if last is not None:
        chosen = f"seq IN (SELECT seq FROM reading WHERE {chosen} ORDER BY taken_at DESC LIMIT :last)"
    query = f"SELECT {columns} FROM reading WHERE {chosen} ORDER BY taken_at, seq"
    return Query(connection, query, selection.values | {"last": last})


def events(connection: Connection, selection: Selection) -> Query:
    """A camera's own, and those of the whole device."""
    return Query(connection, _EVENTS, selection.values)


def reports(connection: Connection, selection: Selection, zone: tzinfo, last: int | None, columns: str = "*") -> Query:
    """Of the local days that the selection touches, oldest first."""
    since, until = selection.since, selection.until and selection.until - timedelta(milliseconds=1)
    first, final = (moment and moment.astimezone(zone).date().isoformat() for moment in (since, until))
    newest = """
        SELECT * FROM report WHERE day BETWEEN :first AND :final AND (:camera IS NULL OR camera = :camera)
        ORDER BY day DESC, camera DESC LIMIT :last"""
    values = {"camera": selection.camera or None, "first": first or "", "final": final or "~", "last": last or -1}
    return Query(connection, f"SELECT {columns} FROM ({newest}) ORDER BY day, camera", values)


def with_local_time(query: Query, column: str, zone: tzinfo) -> Query:
    """Adds a last column: that UTC time by the greenhouse's clock, as spreadsheets read it."""
    query.connection.create_function(
        "local_time", 1, lambda moment: parse_timestamp(moment).astimezone(zone).isoformat(" ")[:19]
    )
    return replace(query, sql=f"SELECT *, local_time({column}) AS local_time FROM ({query.sql})")


def summaries(
    connection: Connection, selection: Selection, period: Period, zone: tzinfo, last: int | None = None
) -> Query:
    """A row for each local hour or day, camera and series. Only `ok` readings count towards the ratio."""
    if last is not None:
        ample = summaries(connection, _narrowed(connection, selection, last, zone), period, zone)
        newest = f"WITH ample AS ({ample.sql}) SELECT * FROM ample LIMIT :n OFFSET (SELECT count(*) FROM ample) - :n"
        return Query(connection, newest, ample.values | {"n": last})
    values = selection.values
    since, until = values["since"] or "", values["until"] or ""
    spans = []
    for day in days_near_readings(connection, selection):
        for label, start, end in spans_of(day, zone, _HOUR if period == "hour" else None):
            start, end = max(start, since), min(end, until)
            if start < end:
                spans.append((label, start, end, start.endswith(_ON_THE_HOUR) and end.endswith(_ON_THE_HOUR)))
    if period == "hour" and all(whole for *_, whole in spans):
        connection.create_function("label_of", 1, {start: label for label, start, *_ in spans}.get)
        return Query(connection, _WHOLE_HOURS, values)
    return Query(connection, _SUMMARIES, values | {"spans": json.dumps(spans)})


def cameras(connection: Connection) -> list[str]:
    return [camera for (camera,) in connection.execute("SELECT DISTINCT camera FROM tally ORDER BY camera")]


def midnight(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(timezone.utc)


def spans_of(day: date, zone: tzinfo, step: timedelta | None) -> list[Span]:
    """A local day, which is 23 to 25 hours long, whole or in steps."""
    first, last = midnight(day, zone), midnight(day + timedelta(1), zone)
    starts = [first + n * step for n in range(-((first - last) // step))] if step else [first]
    edges = pairwise(map(timestamp, [*starts, last]))
    return [(start.astimezone(zone).isoformat(), *pair) for start, pair in zip(starts, edges, strict=True)]


def _narrowed(connection: Connection, selection: Selection, rows: int, zone: tzinfo) -> Selection:
    """Its last whole days, as many as are sure to give that many summaries."""
    query = """
        SELECT hour FROM tally WHERE hour < substr(:until, 1, 13) AND (:camera IS NULL OR camera = :camera)
        ORDER BY hour DESC LIMIT 1 OFFSET :back"""
    if not (found := connection.execute(query, selection.values | {"back": _MOST_HOURS * rows}).fetchone()):
        return selection
    since = midnight(parse_timestamp(found[0]).astimezone(zone).date(), zone)
    return replace(selection, since=max(since, selection.since or since))


def days_near_readings(connection: Connection, selection: Selection) -> list[date]:
    query = """
        WITH RECURSIVE found(day) AS (  -- one look-up for each day
            SELECT substr(min(hour), 1, 10) FROM tally WHERE hour >= substr(:since, 1, 13)
            UNION ALL
            SELECT (SELECT substr(min(hour), 1, 10) FROM tally WHERE hour > day || '~') FROM found WHERE day < :until
        ) SELECT day FROM found WHERE day < :until"""
    utc_days = connection.execute(query, selection.values)
    return sorted({date.fromisoformat(day) + timedelta(shift) for (day,) in utc_days for shift in (-1, 0, 1)})
