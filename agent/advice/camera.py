"""What the advisor remembers of each camera, and the pooling of them."""

from dataclasses import dataclass, field
from itertools import dropwhile
from operator import not_
from statistics import median
from typing import NamedTuple

from agent.advice.baseline import Baseline
from agent.advice.daylight import Daylight
from agent.advice.limit import VpdLimit
from agent.advice.trust import LIGHT_DRIVE, LONGEST_INTERVAL, Point, Trust
from agent.advice.values import HOUR, Sample

AGREEING = 3  # readings that must agree
RATIO_POWER = 1.3  # pores narrow before they shut, so the open ratio falls less than their width does
REMEMBERED_FRAMES = 100


class Count(NamedTuple):
    open: float  # the stomata, times their opening as a share of normal
    stomata: float


@dataclass(frozen=True)
class Setting:
    """What a reading was taken in."""

    daylight: Daylight
    conditions: int  # the class of light and CO2
    calm: bool
    vpd_kpa: float | None  # what the stomata have had time to answer
    steady_air: bool
    full_light: bool
    dry_vpd_kpa: float


@dataclass
class CameraRecord:
    source: str | None = None
    trust: Trust = field(default_factory=Trust)
    baseline: Baseline = field(default_factory=Baseline)
    limit: VpdLimit = field(default_factory=VpdLimit)
    measures_pores: bool = False
    widest_px: float | None = None  # the mean width at a relative opening of 1; an earlier leaf's, until it is known
    widest_lately: list[float] = field(default_factory=list)  # what this leaf's last readings made of it
    recent: list[Count] = field(default_factory=list)
    last_usable: float = 0.0
    usable_in_a_row: int = 0
    usable_by_day: list[bool] = field(default_factory=list)  # of the last frames
    blind_daytime: float = 0.0  # since the last usable reading by day
    watched: float = 0.0

    def use_model(self, model: str | None) -> None:
        if model is not None and model != self.trust.model:
            self.trust = Trust(model, labelled=self.trust.labelled, ever=self.trust.ever)
            self._start_afresh()

    def _start_afresh(self) -> None:
        self.baseline, self.limit, self.recent, self.trust.points = Baseline(), VpdLimit(), [], []
        self.measures_pores, self.widest_px, self.widest_lately = False, None, []

    def add(self, sample: Sample, setting: Setting | None, now: float) -> None:
        """Without a `setting`, which a missing sensor denies, the reading only shows that the camera works."""
        if by_day := setting is None or setting.daylight.is_day:
            self.usable_by_day = [*self.usable_by_day[1 - REMEMBERED_FRAMES :], sample.ratio is not None]
        if (ratio := sample.ratio) is None:
            self.usable_in_a_row = 0
            return
        self.use_model(sample.model)
        if sample.width_px is not None and not self.measures_pores:
            self._start_afresh()
            self.measures_pores = True
        if self.measures_pores and sample.width_px is None:
            return
        if sample.series_id != self.baseline.series_id:
            self.baseline = self.baseline.for_next_leaf(sample.series_id, now)
            self.recent, self.widest_lately = [], []
            self.trust.leaves += 1
        seconds, self.last_usable = min(now - self.last_usable, LONGEST_INTERVAL), now
        self.usable_in_a_row += 1
        if by_day:
            self.blind_daytime = 0.0
        if setting is None:
            return
        self._follow_widest(sample)
        self._follow_day_and_night(sample, ratio if sample.width_px is None else sample.width_px, setting, now)
        opening = sample.relative_opening if self.measures_pores else ratio
        if setting.calm and opening is not None:
            self.baseline.add_calm(opening, ratio, setting.conditions, now)
        if (share := self._share_of_normal(opening, ratio, setting, now)) is None:
            return
        self.recent = [*self.recent[1 - AGREEING :], Count(share * sample.readable, sample.readable)]
        if setting.full_light and setting.vpd_kpa is not None and setting.vpd_kpa > 0 and seconds > 0:
            sure = setting.steady_air and self.baseline.is_its_own(setting.conditions)
            self.limit.add(share, setting.vpd_kpa, seconds, setting.dry_vpd_kpa, sure)

    def _share_of_normal(self, opening: float | None, ratio: float, setting: Setting, now: float) -> float | None:
        """A leaf that was mounted half shut reads as wide open until it has been seen calm, but its ratio does not."""
        shares, conditions = [], setting.conditions
        if opening is not None and (expected := self.baseline.expected(conditions)) is not None:
            shares.append((opening / expected) ** (1 if self.measures_pores else RATIO_POWER))
        if self.measures_pores and setting.full_light and (usual := self.baseline.borrowed_ratio(conditions, now)):
            shares.append((ratio / usual) ** RATIO_POWER)
        return min(shares, default=None)

    def _follow_widest(self, sample: Sample) -> None:
        if not sample.width_px or sample.relative_opening is None or sample.relative_opening < 0.5:
            return
        earlier = self.widest_px if self.widest_lately else None
        self.widest_lately = [*self.widest_lately[1 - AGREEING :], sample.width_px / sample.relative_opening]
        self.widest_px = median(self.widest_lately)
        if earlier:
            self.baseline.rescale(earlier / self.widest_px)

    def _follow_day_and_night(self, sample: Sample, measured: float, setting: Setting, now: float) -> None:
        """By the width itself, since a new leaf has no relative opening until it has opened."""
        daylight = setting.daylight
        dryness = setting.vpd_kpa or daylight.is_day * daylight.lasted(now) / (10 * HOUR)
        values = now, measured, daylight.drive, daylight.lagged_drive, sample.brightness, sample.sharpness, dryness
        self.trust.add(Point._make([*(round(value or 0, 4) for value in values), self.trust.leaves]))
        if not (scale := self.scale):
            return
        if daylight.lagged_drive > LIGHT_DRIVE:
            self.baseline.by_day.add(measured / scale)
        elif not daylight.is_day and daylight.lasted(now) > HOUR:
            self.baseline.by_night.add(measured / scale)

    @property
    def scale(self) -> float | None:
        """What a wide open leaf measures: a width, or a ratio of 1."""
        return self.widest_px if self.measures_pores else 1.0

    @property
    def patchy(self) -> bool:
        """Up to its last usable frame it refused some, but fewer than half, so a run of them may well end by itself."""
        before = list(dropwhile(not_, reversed(self.usable_by_day)))
        return 0.02 * len(before) < before.count(False) < len(before) / 2

    def end_day(self, now: float) -> None:
        self.baseline.end_day(now)
        self.limit.end_day()

    @property
    def unresponsive(self) -> bool:
        swings = self.baseline.recent_swings(2)
        return bool(swings) and max(map(abs, swings)) < 0.1


@dataclass(frozen=True)
class Opening:
    """The last three rounds, as shares of normal."""

    rounds: tuple[float, ...]

    @property
    def mean(self) -> float:
        return sum(self.rounds) / len(self.rounds)

    @property
    def closing(self) -> bool:
        return max(self.rounds) < 0.85 and self.mean < 0.72

    @property
    def closed(self) -> bool:
        return max(self.rounds) < 0.58

    @property
    def recovered(self) -> bool:
        return self.mean > 0.7 and min(self.rounds) > 0.58


def pool(cameras: list[CameraRecord]) -> Opening:
    """Each stoma counts once, whichever camera saw it."""
    rounds = zip(*(camera.recent for camera in cameras), strict=True)
    return Opening(tuple(sum(c.open for c in counts) / sum(c.stomata for c in counts) for counts in rounds))
