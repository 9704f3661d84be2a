"""Whether a camera's readings follow the plant, and not the look of the picture."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from agent.advice.values import DAY, HOUR, MINUTE

WINDOW = 6 * DAY
SPACING = 4 * MINUTE  # closer readings add no evidence
ASSESS_EVERY = 6 * HOUR
LIGHT_EVIDENCE_LASTS = 3 * DAY
LABEL_EVIDENCE_LASTS = 30 * DAY
LONGEST_INTERVAL = 20 * MINUTE  # slower sampling cannot see a lag


class Point(NamedTuple):
    at: float
    ratio: float
    drive: float
    lagged_drive: float
    brightness: float
    sharpness: float


@dataclass(frozen=True)
class Verdict:
    """`shortfall` says what is lacking, and is empty on a pass."""

    shortfall: str
    difference: float | None = None  # open ratio in the light, less that in the dark
    unexplained: float | None = None  # the part of it that brightness and sharpness do not account for
    lag_t: float | None = None  # standard errors by which the ratio trails the light


TOO_EARLY = Verdict("it has not yet seen two days and a night")


def assess(points: list[Point], *, held: bool, cam: bool = False) -> Verdict:
    """Trust that is `held` already must only keep its difference: the lag was shown once, and dawns are noisy."""
    if not points or points[-1].at - points[0].at < 1.25 * DAY:
        return TOO_EARLY
    _, ratio, drive, lagged, brightness, sharpness = np.array(points).T
    ratio = -ratio if cam else ratio
    light, dark = lagged > 0.35, lagged < 0.05
    if dark.sum() < 12:
        return Verdict("it has no usable readings in the dark; capture at night too, with the microscope's lamp")
    if light.sum() < 24:
        return Verdict("it has too few usable readings in good light")
    difference = float(ratio[light].mean() - ratio[dark].mean())
    if difference < (0.12 if held else 0.2):
        return Verdict("it reads about the same in light and dark; check the leaf, or teach the model", difference)

    look = np.hstack([_curve(brightness, 12), _curve(sharpness, 12)])
    slope, certainty = _effect(lagged, ratio, look)
    unexplained = slope * float(lagged[light].mean() - lagged[dark].mean())
    if unexplained < (0.3 if held else 0.5) * difference or certainty < (2 if held else 5):
        shortfall = "its ratio follows the picture's brightness or sharpness; shield it from daylight and fog"
        return Verdict(shortfall, difference, unexplained)

    _, lag_t = _effect(lagged, ratio, np.hstack([look, _curve(drive, 6)]))
    if lag_t < 3.5 and not held and not cam:
        shortfall = "its ratio does not trail the light as stomata do; a light sensor shows this sooner"
        return Verdict(shortfall, difference, unexplained, lag_t)
    return Verdict("", difference, unexplained, lag_t)


def _curve(values: np.ndarray, pieces: int) -> np.ndarray:
    """Columns from which any smooth function of `values` can be built."""
    knots = np.unique(np.quantile(values, np.linspace(0, 1, pieces + 1)))
    return np.column_stack([np.interp(values, knots, peak) for peak in np.eye(len(knots))])


def _effect(cause: np.ndarray, ratio: np.ndarray, rivals: np.ndarray) -> tuple[float, float]:
    """The slope of `ratio` on `cause` once `rivals` have explained all they can, and its robust t value."""
    both = np.column_stack([cause, ratio])
    x, y = (both - rivals @ np.linalg.lstsq(rivals.T @ rivals, rivals.T @ both, rcond=1e-10)[0]).T
    if (spread := x @ x) < 1e-6:
        return 0.0, 0.0
    slope = x @ y / spread
    residual = (y - slope * x) / np.maximum(1 - x**2 / spread, 0.01)  # one telling point must not vouch for itself
    error = np.sqrt(np.sum((x * residual) ** 2)) / spread
    return float(slope), float(slope / max(error, 1e-3))


@dataclass
class Trust:
    """The evidence for one camera with one model. It outlives a change of leaf."""

    model: str | None = None
    points: list[Point] = field(default_factory=list)
    verdict: Verdict = TOO_EARLY
    assessed: float = 0.0
    light_until: float = 0.0
    labels_until: float = 0.0
    ever: bool = False

    def holds(self, now: float) -> bool:
        return now < max(self.light_until, self.labels_until)

    def add(self, point: Point) -> None:
        if not self.points or point.at - self.points[-1].at >= SPACING:
            self.points.append(point)

    def review(self, now: float, *, cam: bool) -> None:
        if now - self.assessed < ASSESS_EVERY:
            return
        self.assessed = now
        self.points = [point for point in self.points if now - point.at < WINDOW]
        self.verdict = assess(self.points, held=now < self.light_until, cam=cam)
        if not self.verdict.shortfall:
            self.light_until, self.ever = self.points[-1].at + LIGHT_EVIDENCE_LASTS, True

    def check_labels(self, passed: bool, now: float) -> None:
        """The grower's labels overrule the light, either way."""
        if passed:
            self.labels_until, self.ever = now + LABEL_EVIDENCE_LASTS, True
        else:
            self.labels_until = self.light_until = 0.0
            self.points, self.verdict = [], Verdict("it disagrees with your labels; teach the model")
