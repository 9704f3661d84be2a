"""What is normal for one leaf, and how its days compare."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import AliasChoices, Field

from agent.advice.values import DAY, HOUR, Climate, Mean
from agent.config.growing import Crop

LOWEST_NORMAL = 0.35  # a leaf that is shut in calm air is not thereby normal
AGEING_PER_DAY = 0.015  # a faster fall is never learned
RISE_PER_CLASS = 0.13
LIGHT_CLASSES = (1.5, 2.5, 4)  # times the crop's dim light
ENRICHED = 10  # keeps the classes with high CO2 apart
SETTLES_IN = HOUR  # being handled can close a leaf


def conditions(light_umol: float, climate: Climate, crop: Crop) -> int:
    """Light and CO2 move a healthy leaf, so each class of them has its own normal. A higher class opens it more."""
    light = sum(light_umol >= crop.dim_umol * times for times in LIGHT_CLASSES)
    return light - (ENRICHED if (climate.co2_ppm or 0) > crop.high_co2_ppm else 0)


def _no_brighter(other: int, conditions: int) -> bool:
    """With the same CO2."""
    return 0 <= conditions - other < ENRICHED / 2


@dataclass
class Normal:
    opening: Annotated[float, Field(validation_alias=AliasChoices("opening", "ratio"))]
    learned: float
    settled: bool = False  # on its first day it follows the running mean


@dataclass(frozen=True)
class Day:
    calm: float | None  # calm readings as a share of normal
    swing: float | None  # the opening by day, less that of the night before


@dataclass
class Baseline:
    series_id: str = ""
    normals: dict[int, Normal] = field(default_factory=dict)
    inherited: dict[int, float] = field(default_factory=dict)  # from earlier leaves, until this one has its own
    days: list[Day] = field(default_factory=list)
    calm_today: dict[int, Mean] = field(default_factory=dict)
    by_day: Mean = field(default_factory=Mean)
    by_night: Mean = field(default_factory=Mean)
    calm_ratios: dict[int, float] = field(default_factory=dict)  # running means of the open ratio, over all leaves
    mounted: float = 0.0

    def for_next_leaf(self, series_id: str, now: float) -> "Baseline":
        return Baseline(series_id, inherited=self.known, calm_ratios=self.calm_ratios, mounted=now)

    @property
    def known(self) -> dict[int, float]:
        return self.inherited | {conditions: normal.opening for conditions, normal in self.normals.items()}

    def expected(self, conditions: int) -> float | None:
        """More light never closes a healthy leaf. Where it was never seen calm, it is taken to open it somewhat."""
        known = self.known
        rise = 0.0 if conditions in known else RISE_PER_CLASS
        dimmer = [
            max(opening, min(0.8, opening + rise * (conditions - other)))
            for other, opening in known.items()
            if _no_brighter(other, conditions)
        ]
        return max(dimmer, default=min(known.values(), default=None))

    def is_its_own(self, conditions: int) -> bool:
        """Whether this leaf has been seen calm in these conditions, or in a little less light."""
        return conditions in self.normals or conditions - 1 in self.normals

    def borrowed_ratio(self, conditions: int, now: float) -> float | None:
        """The open ratio of earlier leaves in calm air, for a leaf that has settled but has no normal of its own."""
        if not self.inherited or self.is_its_own(conditions) or now - self.mounted < SETTLES_IN:
            return None
        dimmer = [ratio for other, ratio in self.calm_ratios.items() if _no_brighter(other, conditions)]
        return max(dimmer, default=min(self.calm_ratios.values(), default=None))

    def rescale(self, factor: float) -> None:
        """The pores have opened wider than ever, so all that they did before is now a smaller share of their widest."""
        for normal in self.normals.values():
            normal.opening = max(LOWEST_NORMAL, normal.opening * factor)
        for today in self.calm_today.values():
            today.total *= factor

    def add_calm(self, opening: float, ratio: float, conditions: int, now: float) -> None:
        self.calm_ratios[conditions] = 0.9 * self.calm_ratios.get(conditions, ratio) + 0.1 * ratio
        today = self.calm_today.setdefault(conditions, Mean())
        today.add(opening)
        normal = self.normals.get(conditions)
        if not (normal and normal.settled) and today.value is not None and not self._sagging():
            self.normals[conditions] = Normal(max(LOWEST_NORMAL, today.value), now)

    def _sagging(self) -> bool:
        return any(day.calm is not None and day.calm < 0.8 for day in self.days[-1:])

    def end_day(self, now: float) -> None:
        share = Mean()
        for conditions, today in self.calm_today.items():
            if normal := self.normals.get(conditions):
                share.total += today.total / normal.opening
                share.count += today.count
        light, dark = self.by_day.value, self.by_night.value
        self.days = [*self.days[-6:], Day(share.value, None if light is None or dark is None else light - dark)]
        for conditions, today in self.calm_today.items():
            if (normal := self.normals.get(conditions)) and today.value is not None:
                days = 0 if self._sagging() else (now - normal.learned) / DAY
                lowest = max(LOWEST_NORMAL, normal.opening * (1 - AGEING_PER_DAY) ** days)
                self.normals[conditions] = Normal(max(lowest, (normal.opening + today.value) / 2), now, settled=True)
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
