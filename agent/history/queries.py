"""Questions put to the history."""

import json
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from itertools import pairwise
from typing import Literal

from sqlalchemy import ColumnElement, Connection, CursorResult, and_, func, select, true

from agent.clock import timestamp
from agent.history.schema import reading
from agent.reading import FIELDS

Period = Literal["hour", "day"]


@dataclass(frozen=True)
class Selection:
    camera: str | None = None
    since: datetime | None = None  # included
    until: datetime | None = None  # excluded

    def condition(self) -> ColumnElement[bool]:
        return and_(
            true(),
            reading.c.camera == self.camera if self.camera else true(),
            reading.c.taken_at >= timestamp(self.since) if self.since else true(),
            reading.c.taken_at < timestamp(self.until) if self.until else true(),
        )


def readings(connection: Connection, selection: Selection, last: int | None = None) -> CursorResult:
    """Oldest first; with `last`, only that many of the newest."""
    chosen = selection.condition()
    if last is not None:
        chosen = reading.c.seq.in_(select(reading.c.seq).where(chosen).order_by(reading.c.taken_at.desc()).limit(last))
    return connection.execute(select(*reading.c[FIELDS]).where(chosen).order_by(reading.c.taken_at, reading.c.seq))


def summaries(connection: Connection, selection: Selection, period: Period, zone: tzinfo) -> CursorResult:
    """A row for each local hour or day, camera and series. Only `ok` readings count towards the ratio."""
    spans = func.json_each(json.dumps(_spans(connection, selection, period, zone))).table_valued("key", "value")
    label, start, end = (func.json_extract(spans.c.value, f"$[{index}]") for index in range(3))
    ok = reading.c.status == "ok"
    opened, closed = func.sum(reading.c.open).filter(ok), func.sum(reading.c.closed).filter(ok)
    within = and_(reading.c.taken_at >= start, reading.c.taken_at < end, Selection(camera=selection.camera).condition())
    groups = (spans.c.key, reading.c.camera, reading.c.series_id)
    return connection.execute(
        select(
            label.label("start"),
            reading.c.camera,
            reading.c.series_id,
            func.count().label("readings"),
            func.count().filter(ok).label("ok"),
            opened.label("open"),
            closed.label("closed"),
            func.round(1.0 * opened / (opened + closed), 3).label("open_ratio"),
            func.min(reading.c.open_ratio).label("open_ratio_min"),
            func.max(reading.c.open_ratio).label("open_ratio_max"),
            func.round(func.avg(reading.c.mean_openness), 3).label("mean_openness"),
        )
        # An outer join fixes the order of the loops: one index range for each span.
        .select_from(spans.outerjoin(reading, within))
        .group_by(*groups)
        .having(func.count(reading.c.seq) > 0)
        .order_by(*groups[:2], func.min(reading.c.seq))
    )


def cameras(connection: Connection) -> list[str]:
    return list(connection.scalars(select(reading.c.camera).distinct().order_by(reading.c.camera)))


def _spans(connection: Connection, selection: Selection, period: Period, zone: tzinfo) -> list[tuple[str, str, str]]:
    """Label, start and end of the periods near any selected reading. Days are 23 to 25 hours long."""
    utc_days = connection.scalars(
        select(func.substr(reading.c.taken_at, 1, 10)).where(selection.condition()).distinct()
    )
    days = sorted({date.fromisoformat(day) + timedelta(shift) for day in utc_days for shift in (-1, 0, 1)})
    hour = timedelta(hours=1)
    spans = []
    for day in days:
        first, last = (datetime.combine(day + timedelta(n), time(), zone).astimezone(timezone.utc) for n in (0, 1))
        starts = [first + n * hour for n in range(-((first - last) // hour))] if period == "hour" else [first]
        for start, end in pairwise([*starts, last]):
            clipped = max(start, selection.since or start), min(end, selection.until or end)
            spans.append((start.astimezone(zone).isoformat(), timestamp(clipped[0]), timestamp(clipped[1])))
    return spans
