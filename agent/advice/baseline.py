"""What is normal for one leaf, and how its days compare."""

from dataclasses import dataclass, field

from agent.advice.values import DAY, Climate, Mean
from agent.config.growing import Crop

LOWEST_NORMAL = 0.35  # a leaf that is shut in calm air is not thereby normal
AGEING_PER_DAY = 0.015  # a faster fall is never learned
RISE_PER_CLASS = 0.13
ENRICHED = 10  # keeps the classes with high CO2 apart


def conditions(light_umol: float, climate: Climate, crop: Crop) -> int:
    """Light and CO2 move a healthy leaf, so each class of them has its own normal. A higher class opens it more."""
    light = sum(light_umol >= crop.dim_umol * times for times in (1.5, 2.5, 4))
    return light - (ENRICHED if (climate.co2_ppm or 0) > crop.high_co2_ppm else 0)


@dataclass
class Normal:
    ratio: float
    learned: float
    settled: bool = False  # on its first day it follows the running mean


@dataclass(frozen=True)
class Day:
    calm: float | None  # calm readings as a share of normal
    swing: float | None  # open ratio by day, less that of the night before


@dataclass
class Baseline:
    series_id: str = ""
    normals: dict[int, Normal] = field(default_factory=dict)
    days: list[Day] = field(default_factory=list)
    calm_today: dict[int, Mean] = field(default_factory=dict)
    by_day: Mean = field(default_factory=Mean)
    by_night: Mean = field(default_factory=Mean)

    def expected(self, conditions: int) -> float | None:
        """More light never closes a healthy leaf. Where it was never seen calm, it is taken to open it somewhat."""
        rise = 0.0 if conditions in self.normals else RISE_PER_CLASS
        dimmer = [
            max(normal.ratio, min(0.8, normal.ratio + rise * (conditions - other)))
            for other, normal in self.normals.items()
            if 0 <= conditions - other < ENRICHED / 2
        ]
        return max(dimmer, default=min((normal.ratio for normal in self.normals.values()), default=None))

    def add_calm(self, ratio: float, conditions: int, now: float) -> None:
        today = self.calm_today.setdefault(conditions, Mean())
        today.add(ratio)
        normal = self.normals.get(conditions)
        if not (normal and normal.settled) and today.value is not None and not self._sagging():
            self.normals[conditions] = Normal(max(LOWEST_NORMAL, today.value), now)

    def _sagging(self) -> bool:
        return any(day.calm is not None and day.calm < 0.8 for day in self.days[-1:])

    def end_day(self, now: float) -> None:
        share = Mean()
        for conditions, today in self.calm_today.items():
            if normal := self.normals.get(conditions):
                share.total += today.total / normal.ratio
                share.count += today.count
        light, dark = self.by_day.value, self.by_night.value
        self.days = [*self.days[-6:], Day(share.value, None if light is None or dark is None else light - dark)]
        for conditions, today in self.calm_today.items():
            if (normal := self.normals.get(conditions)) and today.value is not None:
                normal.settled = True
                lowest = normal.ratio * (1 - AGEING_PER_DAY) ** (0 if self._sagging() else (now - normal.learned) / DAY)
                normal.ratio, normal.learned = max(LOWEST_NORMAL, lowest, (normal.ratio + today.value) / 2), now
        # Where calm is brief, the first normal is gathered over several days.
        self.calm_today = {} if self.normals else self.calm_today
        self.by_day, self.by_night = Mean(), Mean()

    def recent_calm(self, days: int) -> list[float]:
        """Empty until there are that many."""
        found = [day.calm for day in self.days if day.calm is not None]
        return found[-days:] if len(found) >= days else []

    def recent_swings(self, days: int) -> list[float]:
        found = [day.swing for day in self.days if day.swing is not None]
        return found[-days:] if len(found) >= days else []
