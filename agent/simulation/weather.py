"""Seeded weather for a warm, dry summer."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from math import cos, exp, pi, sqrt
from random import Random

from agent.advice.daylight import sun_height
from agent.advice.values import DAY, HOUR, saturation_kpa

LATITUDE, LONGITUDE = 41.0, 0.0  # on the meridian, so that UTC is solar time
START = datetime(2026, 6, 1, tzinfo=timezone.utc).timestamp()


@dataclass(frozen=True)
class Outdoors:
    wall: float
    temperature_c: float
    vapour_kpa: float
    light_umol: float


def weather(seed: int, step_s: float, latitude: float = LATITUDE, longitude: float = LONGITUDE) -> Iterator[Outdoors]:
    """It begins at a summer midnight, by the sun. Warm and cool spells last days; clouds pass in half an hour."""
    random = Random(f"weather {seed}")
    spell, cloud = random.gauss(0, 1), 0.0
    wall = START + (183 * DAY if latitude < 0 else 0) - step_s * round(longitude / 360 * DAY / step_s)
    keep = exp(-step_s / (HOUR / 2))
    while True:
        earlier, spell = spell, 0.7 * spell + random.gauss(0, 0.7)
        clearness = min(1.0, max(0.3, 0.85 + 0.12 * spell + random.gauss(0, 0.15)))
        dew_c = random.gauss(12, 1.5)
        for step in range(round(DAY / step_s)):
            share = step * step_s / DAY
            cloud = keep * cloud + random.gauss(0, sqrt(1 - keep**2))
            sky = min(1.0, max(0.15, clearness + 0.7 * (1 - clearness) * cloud))
            mean_c = 21 + 3 * (earlier + (spell - earlier) * share)
            temperature = mean_c + (3 + 4 * clearness) * cos(2 * pi * (share - 15 / 24))
            light = 2000 * sky * max(0.0, sun_height(latitude, longitude, wall)) ** 1.15
            yield Outdoors(wall, temperature, saturation_kpa(min(dew_c, temperature - 1)), light)
            wall += step_s
