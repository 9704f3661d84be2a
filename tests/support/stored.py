"""Readings with known pores, stored beside a running daemon, so that no test depends on what a model finds."""

from dataclasses import replace
from uuid import uuid4

from sqlalchemy import insert

from agent.core.analysis import Analysis, Following, State, Status, Stoma
from agent.core.clock import timestamp
from agent.core.pore import Pore
from agent.core.reading import Reading
from agent.storage import schema

PLACES = [(x, y) for y in (100, 240) for x in (100, 250, 400, 550)]  # the frame's foot stays free


def stomata():
    """Six are open and two are shut."""
    return tuple(
        Stoma(
            (x - 30, y - 22, x + 30, y + 22),
            0.9,
            State.MOPEN if width else State.CLOSED,
            width / 30,
            track=1000 + n,
            pore=Pore(x, y, 0, 30, width, 0.7 * 30 * width),
        )
        for n, ((x, y), width) in enumerate(zip(PLACES, [8] * 6 + [0] * 2, strict=True))
    )


def store_reading(rig, status=Status.OK, opening=0.62, **fields):
    """With the first reading's picture and leaf, and by default the newest."""
    first = rig.reading(1)
    following = Following(relative_opening=opening, relative_opening_error=0.02) if status is Status.OK else Following()
    analysis = Analysis(status, stomata(), following=following)
    same = {name: first[name] for name in ("device", "camera", "leaf_id", "series_id", "picture")}
    reading = replace(Reading.of(analysis, 0.5, id=str(uuid4()), taken_at=rig.clock.now(), **same), **fields)
    rig.daemon.history.add_reading(reading, analysis.stomata, None)
    return reading.id


def store_advice(history, at, humidity=0.0, cause="dry_air"):
    row = {"at": timestamp(at), "cause": cause, "reason": "", "reason_code": 1, "observed_only": 0, "evidence": {}}
    offsets = {"light_offset_pct": 0.0, "temperature_offset_c": 0.0, "humidity_offset_pct": humidity}
    with history.transaction() as connection:
        connection.execute(insert(schema.advice), row | offsets)
