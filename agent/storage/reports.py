"""The daily reports. Each is made once, from what the history holds of its day."""

from dataclasses import asdict, replace
from datetime import date, timedelta
from functools import partial
from itertools import pairwise
from sqlite3 import Connection

from sqlalchemy import delete, insert

from agent.advice.daylight import Almanac
from agent.config import Config
from agent.core.clock import parse_timestamp
from agent.core.report import Report
from agent.report import figures
from agent.report.slots import slots_of
from agent.report.text import text_of
from agent.storage import queries, schema, timeline
from agent.storage.queries import Selection, midnight
from agent.storage.readonly import records
from agent.storage.store import History

_COLUMNS = (
    "taken_at, status, series_id, open_ratio, relative_opening, light_umol, grow_lamps_on, vpd_kpa, clock_trusted"
)
_DAY = timedelta(days=1)


def unreported(connection: Connection, config: Config, today: date) -> list[tuple[date, str]]:
    """Yesterday, even if it has no readings, and then the older days that may have some, oldest first."""
    done = set(connection.execute("SELECT day, camera FROM report"))
    due = []
    for camera in config.cameras:
        past = Selection(camera.id, until=midnight(today, config.zone))
        if list(queries.readings(connection, past, 1, "1")):
            days = {today - _DAY, *queries.days_near_readings(connection, past)}
            due += [(day, camera.id) for day in days if day < today and (day.isoformat(), camera.id) not in done]
    return sorted(due, key=lambda each: (each[0] != today - _DAY, each))


def make_report(connection: Connection, config: Config, camera: str, day: date, interval_s: float) -> Report:
    """A day of the week before that has no report yet is measured here, so that reports can be made in any order."""
    measured = partial(_measured, connection, config, camera, interval_s)
    made = {report.day: report for report in stored(connection, camera, day - 7 * _DAY, day - _DAY)}
    week = [made.get(str(each)) or measured(each) for each in (day - back * _DAY for back in range(7, 0, -1))]
    report = measured(day)
    report = replace(report, **figures.of_the_week(report, week))
    return replace(report, text=text_of(report, config.zone))


def _measured(connection: Connection, config: Config, camera: str, interval_s: float, day: date) -> Report:
    start, end = midnight(day, config.zone), midnight(day + _DAY, config.zone)
    whole = Selection(camera, start, end)
    rows = [
        row for row in records(queries.readings(connection, whole, columns=_COLUMNS).select()) if row["clock_trusted"]
    ]
    slots = slots_of(start, end, rows, Almanac(config.house, config.zone))
    return Report(
        day=day.isoformat(),
        camera=camera,
        device=config.device_id,
        advice_h=_advice_h(connection, whole, interval_s),
        **figures.of_the_day(rows, slots, config.crop.dim_umol),
    )


def stored(connection: Connection, camera: str, first: date, last: date) -> list[Report]:
    query = "SELECT * FROM report WHERE day BETWEEN ? AND ? AND camera = ? ORDER BY day"
    return [Report(**row) for row in records(connection.execute(query, [str(first), str(last), camera]))]


def add_report(history: History, report: Report, announce: bool) -> None:
    with history.transaction() as connection:
        connection.execute(insert(schema.report), asdict(report))
        if announce:
            history.outbox.add("summary", asdict(report))


def drop_premature(history: History, today: date) -> None:
    """A clock that ran ahead may have ended a day too soon."""
    with history.transaction() as connection:
        connection.execute(delete(schema.report).where(schema.report.c.day >= today.isoformat()))


def _advice_h(connection: Connection, day: Selection, interval_s: float) -> float:
    since, until = str(day.values["since"]), str(day.values["until"])
    changes = timeline.changes_of_offset(connection, since, until, timeline.usual_wait_s(connection, day, interval_s))
    sent = (
        parse_timestamp(max(since, following["at"])) - parse_timestamp(max(since, change["at"]))
        for change, following in pairwise([*changes, {"at": until}])
        if not change["observed_only"] and any(change[lever] for lever in timeline.LEVERS)
    )
    return round(sum(sent, timedelta()) / timedelta(hours=1), 1)
