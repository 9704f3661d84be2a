"""A made-up history, written straight to the database: readings with climate, advice and events."""

import random
from datetime import timedelta
from math import pi, sin
from uuid import uuid4

from sqlalchemy import insert

from agent.core.clock import timestamp
from agent.storage import schema
from tests.support.readings import make_reading

STOMATA = 30
LEAF_LASTS_DAYS = 25


def fill_season(history, end, days, cameras=("leaf-1",), every_min=10):
    """The days before `end`."""
    luck = random.Random(0)
    templates = [make_reading(opened, STOMATA - opened).to_dict() for opened in range(STOMATA + 1)]
    with history.transaction() as connection:
        for ago in range(days, 0, -1):
            start, sunny, leaf = end - timedelta(days=ago), luck.uniform(0.35, 1), ago // LEAF_LASTS_DAYS
            readings, advice = [], []
            for minute in range(0, 1440, every_min):
                moment = start + timedelta(minutes=minute)
                sun = sunny * max(0, sin(pi * (moment.hour + moment.minute / 60 - 6) / 13))
                share = 0.1 + min(0.75, 2.2 * sun) - 1.5 * max(0, sun - 0.75)
                for camera in cameras:
                    opened = min(STOMATA, max(0, round(STOMATA * luck.gauss(share, 0.04))))
                    names = {"camera": camera, "leaf_id": f"leaf-{leaf}", "series_id": f"series-{camera}-{leaf}"}
                    row = templates[opened] | names | _climate(sun)
                    readings.append(row | {"id": str(uuid4()), "taken_at": timestamp(moment)})
                if minute % 60 == 0:
                    advice.append(_advice(moment, dry=sun > 0.85))
            connection.execute(insert(schema.reading), readings)
            connection.execute(insert(schema.advice), advice)
            for camera in cameras:
                if events := [{"camera": camera} | event for event in _events(start, ago)]:
                    connection.execute(insert(schema.event), events)


def _climate(sun):
    return {
        "temperature_c": round(18 + 12 * sun, 2),
        "humidity_pct": round(85 - 38 * sun, 2),
        "vpd_kpa": round(0.3 + 1.8 * sun**1.5, 2),
        "light_umol": round(1100 * sun),
    }


def _advice(moment, dry):
    return {
        "at": timestamp(moment),
        "cause": "dry_air" if dry else "comfortable",
        "reason": "Stomata are closing in dry air." if dry else "The leaf needs no help.",
        "reason_code": int(dry),
        "light_offset_pct": -10.0 * dry,
        "temperature_offset_c": -1.0 * dry,
        "humidity_offset_pct": 8.0 * dry,
        "observed_only": 0,
        "evidence": {},
    }


def _events(start, ago):
    for period, hours, kind, text in [
        (LEAF_LASTS_DAYS, 0, "leaf_changed", ""),
        (16, 20, "note", "Sprayed against mildew"),
        (37, 3, "alert_raised", "camera_fault: the camera delivers no frames"),
        (37, 4, "alert_cleared", "camera_fault: the camera delivers no frames"),
    ]:
        if (ago + 1) % period == 0:
            yield {"at": timestamp(start + timedelta(hours=hours)), "kind": kind, "text": text}
