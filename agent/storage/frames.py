"""Single readings with their stomata, and one stoma through a day."""

from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar

from agent.core.clock import parse_timestamp, timestamp
from agent.core.pore import Pore
from agent.storage.queries import READING_COLUMNS, Selection, midnight, readings
from agent.storage.readonly import Record, records

T = TypeVar("T")

RECENT = 300  # readings: two days at the default pace
_PORE = [f"pore_{field.name}" for field in fields(Pore)]
_STOMA = f"number, x1, y1, x2, y2, score, state, openness, track, {', '.join(_PORE)}"


def by_id(connection: Connection, reading_id: str) -> Record | None:
    return _first(connection, "id = ?", reading_id)


def newest(connection: Connection, camera: str) -> Record | None:
    """By the order of capture, whatever the clock did."""
    if not connection.execute("SELECT 1 FROM tally WHERE camera = ?", [camera]).fetchone():
        return None
    return _first(connection, "+camera = ? ORDER BY seq DESC", camera)  # the plus has it walk back, and not sort


def newest_clear(connection: Connection, camera: str) -> Record | None:
    return _first(connection, "camera = ? AND status = 'ok' ORDER BY taken_at DESC", camera)


def beside(connection: Connection, camera: str, moment: str) -> tuple[Record | None, Record | None]:
    """The readings just before and just after."""
    return (
        _first(connection, "camera = ? AND taken_at < ? ORDER BY taken_at DESC", camera, moment),
        _first(connection, "camera = ? AND taken_at > ? ORDER BY taken_at", camera, moment),
    )


def nearest(connection: Connection, camera: str, moment: datetime) -> Record | None:
    exact = _first(connection, "camera = ? AND taken_at = ?", camera, timestamp(moment))
    found = filter(None, [exact, *beside(connection, camera, timestamp(moment))])
    return min(found, key=lambda reading: abs(parse_timestamp(reading["taken_at"]) - moment), default=None)


def around(connection: Connection, reading: Record, reach: timedelta) -> list[Record]:
    """That camera's readings within reach of this one, the nearest first."""
    moment = parse_timestamp(reading["taken_at"])
    rows = records(readings(connection, Selection(reading["camera"], moment - reach, moment + reach)).select())
    return sorted(rows, key=lambda other: abs(parse_timestamp(other["taken_at"]) - moment))


def stomata(connection: Connection, reading_id: str) -> list[Record]:
    query = f"SELECT {_STOMA} FROM stoma WHERE reading_seq = (SELECT seq FROM reading WHERE id = ?)"
    return [_boxed(stoma) for stoma in records(connection.execute(query, [reading_id]))]


def outlined(stomata: list[Record]) -> list[Record]:
    """Each gains the `outline` of its pore, or None."""
    pores = ([stoma[name] for name in _PORE] for stoma in stomata)
    outlines = (None if None in pore else Pore(*pore).outline() for pore in pores)
    return [stoma | {"outline": outline} for stoma, outline in zip(stomata, outlines, strict=True)]


def recent_pictures(connection: Connection, camera: str, data_dir: Path, count: int) -> list[Record]:
    """Newest first, and spread over the recent frames that show something and have not been pruned."""
    query = f"""
        SELECT id, camera, taken_at, picture, leaf_id, status FROM reading WHERE camera = ?
        ORDER BY taken_at DESC LIMIT {RECENT}"""
    rows = records(connection.execute(query, [camera]))
    usable = [row for row in rows if row["picture"] and row["status"] not in ("dark", "overexposed", "frozen")]
    return spread([row for row in usable if (data_dir / row["picture"]).exists()], count)


def film_strip(connection: Connection, reading: Record, track: int, zone: tzinfo) -> list[Record]:
    """Each sighting of one stoma on the local day of `reading`."""
    day = parse_timestamp(reading["taken_at"]).astimezone(zone).date()
    selection = Selection(reading["camera"], midnight(day, zone), midnight(day + timedelta(1), zone))
    query = f"""
        SELECT id, taken_at, picture, {_STOMA} FROM reading CROSS JOIN stoma ON reading_seq = seq
        WHERE {selection.condition} AND leaf_id = :leaf AND track = :track ORDER BY taken_at"""
    rows = connection.execute(query, selection.values | {"leaf": reading["leaf_id"], "track": track})
    return [_boxed(sighting) for sighting in records(rows)]


def spread(items: Sequence[T], count: int) -> list[T]:
    """At most `count`, evenly from first to last."""
    if len(items) <= count:
        return list(items)
    return [items[n * (len(items) - 1) // max(1, count - 1)] for n in range(count)]


def _first(connection: Connection, condition: str, *values: str) -> Record | None:
    rows = connection.execute(f"SELECT {READING_COLUMNS} FROM reading WHERE {condition} LIMIT 1", values)
    return next(iter(records(rows)), None)


def _boxed(stoma: Record) -> Record:
    stoma["box"] = [stoma.pop(edge) for edge in ("x1", "y1", "x2", "y2")]
    return stoma
