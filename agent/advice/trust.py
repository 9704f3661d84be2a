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
LIGHT_DRIVE = 0.35  # about 80 µmol/m²/s
SHARPNESS_TOLERANCE = 0.07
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
    brightness_share: float | None = None  # 1 when only brightness predicts the ratio, 0 when only the light does
    lag_t: float | None = None  # standard errors by which the ratio trails the light


TOO_EARLY = Verdict("it has not yet seen two days and nights")


def assess(points: list[Point], *, held: bool, cam: bool = False, light_is_guessed: bool = False) -> Verdict:
    """Trust that is `held` already has lower bars to clear, so that it does not come and go."""
    if not points or points[-1].at - points[0].at < 1.5 * DAY:
        return TOO_EARLY
    at, ratio, drive, lagged, brightness, sharpness = np.array(points).T
    light, dark = lagged > LIGHT_DRIVE, lagged < 0.05
    if dark.sum() < 12:
        return Verdict("it has no usable readings in the dark; capture at night too, with the microscope's lamp")
    if light.sum() < 24:
        return Verdict("it has too few usable readings in good light")

    # Fog lags the light just as stomata do, so a night counts only if it is as sharp as the daylight around it.
    cycle = (at - at[lagged.argmax()]) // DAY
    differences = []
    for number in np.unique(cycle):
        by_day, by_night = light & (cycle == number), dark & (cycle == number)
        if min(by_day.sum(), by_night.sum()) >= 6 and _alike(sharpness[by_day].mean(), sharpness[by_night].mean()):
            differences.append(np.median(ratio[by_day]) - np.median(ratio[by_night]))
    if len(differences) < (1 if held else 2):
        return Verdict("its sharpness changes at night, as under fog, or nights are missing; ventilate the lens")
    difference = float(np.quantile(-np.array(differences) if cam else differences, 0.5 if held else 0.25))
    if difference < (0.1 if held else 0.16):
        return Verdict("it reads about the same in light and dark; check the leaf, or teach the model", difference)

    look, now = _curve(brightness, 16), _curve(drive, 8)
    both = _misfit(ratio, look, now, _curve(lagged, 8))
    by_look, by_light = _misfit(ratio, now, _curve(lagged, 8)) - both, _misfit(ratio, look) - both
    # On dull days, daylight in the frame predicts a working leaf better than a guess of the light does.
    share = by_look / max(by_look + by_light, 1e-9)
    if share > (0.9 if held else 0.42) and not (held and light_is_guessed):
        return Verdict("its ratio follows the picture's brightness; shield it from daylight", difference, share)

    # With this frame's light and brightness allowed for, stomata still show the light, or their state, of before.
    rivals = np.hstack([look, now])
    earlier = (ratio[1:-1] + ratio[:-2]) / 2
    lag_t = max(_certainty(lagged, ratio, rivals), _certainty(earlier, ratio[2:], rivals[2:]))
    if lag_t < 4 and not held:
        return Verdict("its ratio jumps with the light, while stomata trail it", difference, share, lag_t)
    return Verdict("", difference, share, lag_t)


def _alike(one: float, other: float) -> bool:
    return abs(one - other) <= SHARPNESS_TOLERANCE * max(one, other)


def _curve(values: np.ndarray, pieces: int) -> np.ndarray:
    """Columns from which any smooth function of `values` can be built."""
    knots = np.unique(np.linspace(values.min(), values.max(), pieces + 1))
    return np.column_stack([np.interp(values, knots, peak) for peak in np.eye(len(knots))])


def _residual(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return values - columns @ np.linalg.lstsq(columns.T @ columns, columns.T @ values, rcond=1e-10)[0]


def _misfit(ratio: np.ndarray, *curves: np.ndarray) -> float:
    return float(np.sum(_residual(ratio, np.hstack(curves)) ** 2))


def _certainty(cause: np.ndarray, ratio: np.ndarray, rivals: np.ndarray) -> float:
    """The robust t value of the slope of `ratio` on `cause`, once `rivals` have explained all that they can."""
    x, y = _residual(np.column_stack([cause, ratio]), rivals).T
    if (spread := x @ x) < 1e-6:
        return 0.0
    slope = x @ y / spread
    error = (y - slope * x) / np.maximum(1 - x**2 / spread, 0.01)  # one telling point must not vouch for itself
    return float(slope / max(np.sqrt(np.sum((x * error) ** 2)) / spread, 0.01))


@dataclass
class Trust:
    """The evidence for one camera with one model. It outlives a change of leaf."""

    model: str | None = None
    points: list[Point] = field(default_factory=list)
    verdict: Verdict = TOO_EARLY
    assessed: float = 0.0
    light_until: float = 0.0
    labelled: dict[str, float] = field(
        default_factory=dict
    )  # by model, since a reading by the old one may be on its way
    ever: bool = False

    @property
    def labels_until(self) -> float:
        return self.labelled.get(self.model or "", 0.0)

    @property
    def lacks(self) -> str:
        return self.verdict.shortfall or "its evidence is too old"

    def holds(self, now: float) -> bool:
        return now < max(self.light_until, self.labels_until)

    def add(self, point: Point) -> None:
        if not self.points or point.at - self.points[-1].at >= SPACING:
            self.points.append(point)

    def review(self, now: float, *, cam: bool, light_is_guessed: bool) -> None:
        if now - self.assessed < ASSESS_EVERY:
            return
        self.assessed = now
        self.points = [point for point in self.points if now - point.at < WINDOW]
        self.verdict = assess(self.points, held=now < self.light_until, cam=cam, light_is_guessed=light_is_guessed)
        if not self.verdict.shortfall:
            self.light_until, self.ever = self.points[-1].at + LIGHT_EVIDENCE_LASTS, True

    def check_labels(self, passed: bool, now: float) -> None:
        """The grower's labels overrule the light, either way."""
        self.labelled = {model: until for model, until in self.labelled.items() if until > now}
        self.labelled[self.model or ""] = now + LABEL_EVIDENCE_LASTS if passed else 0.0
        self.ever |= passed
        if not passed:
            self.light_until = 0.0
            self.points, self.verdict = [], Verdict("it disagrees with your labels; teach the model")
