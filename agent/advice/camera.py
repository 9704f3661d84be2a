"""What the advisor remembers of each camera, and the pooling of them."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from agent.advice.baseline import Baseline
from agent.advice.daylight import Daylight
from agent.advice.trust import LIGHT_DRIVE, Point, Trust
from agent.advice.values import HOUR, Sample

AGREEING = 3  # readings that must agree


class Count(NamedTuple):
    open: float
    expected: float  # how many would be open on a normal day


@dataclass
class CameraRecord:
    trust: Trust = field(default_factory=Trust)
    baseline: Baseline = field(default_factory=Baseline)
    recent: list[Count] = field(default_factory=list)
    last_usable: float = 0.0
    usable_in_a_row: int = 0
    blind_daytime: float = 0.0  # since the last usable reading by day
    watched: float = 0.0

    def use_model(self, model: str | None) -> None:
        if model is not None and model != self.trust.model:
            self.trust = Trust(model, labelled=self.trust.labelled, ever=self.trust.ever)

    def add(self, sample: Sample, daylight: Daylight, conditions: int, calm: bool, now: float) -> None:
        if (ratio := sample.ratio) is None:
            self.usable_in_a_row = 0
            return
        self.use_model(sample.model)
        if sample.series_id != self.baseline.series_id:
            self.baseline, self.recent = Baseline(sample.series_id), []
        self.last_usable = now
        self.usable_in_a_row += 1
        if daylight.is_day or not daylight.known:
            self.blind_daytime = 0.0
        if not daylight.known:
            return
        look = (sample.brightness or 0, sample.sharpness or 0)
        self.trust.add(
            Point(*(round(value, 4) for value in (now, ratio, daylight.drive, daylight.lagged_drive, *look)))
        )
        if daylight.lagged_drive > LIGHT_DRIVE:
            self.baseline.by_day.add(ratio)
        elif not daylight.is_day and daylight.lasted(now) > HOUR:
            self.baseline.by_night.add(ratio)
        if calm:
            self.baseline.add_calm(ratio, conditions, now)
        if (expected := self.baseline.expected(conditions)) is not None:
            self.recent = [*self.recent[1 - AGREEING :], Count(sample.open, expected * (sample.open + sample.closed))]

    def standing(self, now: float) -> dict[str, Any]:
        trust = self.trust
        proofs = {"light": trust.light_until, "labels": trust.labels_until}
        return {
            "trusted": trust.holds(now),
            "by": [proof for proof, until in proofs.items() if now < until],
            "lacks": None if trust.holds(now) else trust.lacks,
            "baseline": max((round(normal.ratio, 2) for normal in self.baseline.normals.values()), default=None),
        }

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
        return fmean(self.rounds)

    @property
    def closing(self) -> bool:
        return max(self.rounds) < 0.97 and self.mean < 0.9

    @property
    def closed(self) -> bool:
        return max(self.rounds) < 0.7

    @property
    def recovered(self) -> bool:
        return self.mean > 0.87 and min(self.rounds) > 0.7


def pool(cameras: list[CameraRecord]) -> Opening:
    """Each stoma counts once, whichever camera saw it."""
    rounds = zip(*(camera.recent for camera in cameras), strict=True)
    return Opening(tuple(sum(c.open for c in counts) / sum(c.expected for c in counts) for counts in rounds))
