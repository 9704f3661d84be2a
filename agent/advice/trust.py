"""Whether a camera's readings follow the plant, and not the look of the picture."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import ceil
from typing import NamedTuple

import numpy as np

from agent.advice.values import DAY, HOUR, MINUTE

WINDOW = 6 * DAY
SPACING = 4 * MINUTE  # closer readings add no evidence
SOONEST, USUALLY = 1.4 * DAY, 2 * DAY
ASSESS_EVERY, REASSESS_EVERY = 3 * HOUR, 12 * HOUR
LIGHT_EVIDENCE_LASTS = 3 * DAY
LABEL_EVIDENCE_LASTS = 30 * DAY
LIGHT_DRIVE = 0.35  # about 80 µmol/m²/s
SHARPNESS_TOLERANCE = 0.06
LONGEST_INTERVAL = 20 * MINUTE  # slower sampling cannot see a lag


class Point(NamedTuple):
    at: float
    measured: float  # the mean pore width, or the open ratio from a model that measures no pores
    drive: float
    lagged_drive: float
    brightness: float
    sharpness: float
    dryness: float = 0.0  # the VPD, or without it the hours of light in tens, since afternoons are the drier
    leaf: int = 0


@dataclass(frozen=True)
class Verdict:
    """`shortfall` says what is lacking, and is empty on a pass."""

    shortfall: str
    difference: float | None = None  # the opening in the light, less that in the dark
    brightness_share: float | None = None  # 1 when only brightness predicts the opening, 0 when only the light does
    signs_of_life: float | None = None  # the strongest of them, as a share of what is needed


TOO_EARLY = Verdict("it has not yet seen two days and nights")
TOO_FEW_NIGHTS = Verdict("it has seen too few clear nights; if the lens fogs at night, ventilate it")


def assess(
    points: list[Point], scale: float | None, *, held: bool, cam: bool = False, light_is_guessed: bool = False
) -> Verdict:
    """`scale` is what a wide open leaf measures. Trust that is `held` has lower bars, so that it does not flap."""
    if not points or points[-1].at - points[0].at < SOONEST:
        return TOO_EARLY
    if not scale:
        return Verdict("it has never seen the pores open; check the leaf, or teach the model")
    seen = _Columns(*np.array(points).T)
    seen = seen._replace(opening=seen.opening / (-scale if cam else scale))  # a CAM crop does all in reverse
    if seen.dark.sum() < 12:
        return Verdict("it has no usable readings in the dark; capture at night too, with the microscope's lamp")
    if seen.light.sum() < 24:
        return Verdict("it has too few usable readings in good light")

    leaves = [seen.where(seen.leaf == leaf) for leaf in np.unique(seen.leaf)]
    unlit = [0.0 if held else _without_glare(leaf) for leaf in leaves]
    # Under the sun, a leaf that was seen through no evening has nothing by which to judge its nights.
    judged = [(leaf, sharp) for leaf, sharp in zip(leaves, unlit, strict=True) if sharp or not any(unlit)]
    differences = [swing for leaf, sharp in judged for swing in _clear_swings(leaf, sharp)]
    most_nights = max(2, round(0.6 * (points[-1].at - points[0].at) / DAY))  # a few could be luck
    if len(differences) < (1 if held else most_nights):
        return TOO_FEW_NIGHTS
    difference = float(np.quantile(differences, 0.5 if held else 0.25))
    if difference < (0.1 if held else 0.2):
        return Verdict("it reads about the same in light and dark; check the leaf, or teach the model", difference)

    look, now, before = _curve(seen.brightness, 16), _curve(seen.drive, 8), _curve(seen.lagged, 8)
    both = _misfit(seen.opening, look, now, before)
    by_look, by_light = _misfit(seen.opening, now, before) - both, _misfit(seen.opening, look) - both
    # On dull days, daylight in the frame predicts a working leaf better than a guess of the light does.
    share = by_look / max(by_look + by_light, 1e-9)
    if share > (0.9 if held else 0.42 if light_is_guessed else 0.25) and not (held and light_is_guessed):
        return Verdict("its readings follow the picture's brightness; shield it from daylight", difference, share)
    if held:
        return Verdict("", difference, share)
    if (signs := _signs_of_life(seen, np.hstack([look, now]), light_is_guessed)) < 1:
        return Verdict("its readings jump with the light, while stomata trail it", difference, share, signs)
    return Verdict("", difference, share, signs)


class _Columns(NamedTuple):
    at: np.ndarray
    opening: np.ndarray
    drive: np.ndarray
    lagged: np.ndarray
    brightness: np.ndarray
    sharpness: np.ndarray
    dryness: np.ndarray
    leaf: np.ndarray

    @property
    def light(self) -> np.ndarray:
        return self.lagged > LIGHT_DRIVE

    @property
    def dark(self) -> np.ndarray:
        return self.lagged < 0.05

    def where(self, chosen: np.ndarray) -> "_Columns":
        return _Columns(*(column[chosen] for column in self))


def _without_glare(seen: _Columns) -> float:
    """How sharp one leaf's frames get as the evening's glare fades, or 0 if the light never fades slowly."""
    evening = (seen.drive > 0.17) & (seen.drive < 0.75) & (seen.lagged >= seen.drive)
    if evening.sum() < 4 or np.ptp(drive := seen.drive[evening]) < 0.25:
        return 0.0
    dullness = np.polyfit(np.sqrt(drive / (1 - drive)), 1 / np.maximum(seen.sharpness[evening], 1e-6), 1)[1]
    return 1 / max(dullness, 1e-6)


def _clear_swings(seen: _Columns, unlit: float) -> Iterator[float]:
    """Day less night, for one leaf. Fog lags the light just as stomata do, so only a sharp night counts.

    Glare dulls the day's frames, which would hide a fog, so the night must also be as sharp as `unlit`.
    """
    cycle = (seen.at - seen.at[seen.lagged.argmax()]) // DAY
    for number in np.unique(cycle):
        day, night = seen.light & (cycle == number), seen.dark & (cycle == number)
        if min(day.sum(), night.sum()) < 6:
            continue
        if seen.sharpness[night].mean() >= (1 - SHARPNESS_TOLERANCE) * max(unlit, seen.sharpness[day].mean()):
            yield np.median(seen.opening[day]) - np.median(seen.opening[night])


def _signs_of_life(seen: _Columns, rivals: np.ndarray, light_is_guessed: bool) -> float:
    """With each frame's light and brightness allowed for, stomata still do things that a tinted picture cannot."""
    trails = _Slope.of(seen.lagged, seen.opening, np.column_stack([rivals, seen.dryness]), seen.at)
    wilts = _Slope.of(-seen.dryness, seen.opening, rivals, seen.at)
    signs = [trails.at_least / 0.25, wilts.at_least / 0.07]
    own = seen.leaf == seen.leaf[-1]  # leaves differ, which would look like memory
    if not light_is_guessed and own.sum() >= 72:  # and so would clouds that nothing measures
        opening = seen.opening[own]
        remembers = _Slope.of((opening[1:-1] + opening[:-2]) / 2, opening[2:], rivals[own][2:], seen.at[own][2:])
        signs.append(min(remembers.at_least / 0.2, remembers.value * remembers.spread / 0.015))
    return max(signs)


class _Slope(NamedTuple):
    value: float
    error: float
    spread: float  # of the cause, beyond what the rivals explain

    @classmethod
    def of(cls, cause: np.ndarray, opening: np.ndarray, rivals: np.ndarray, at: np.ndarray) -> "_Slope":
        """Once `rivals` have explained all that they can. Readings within two hours count as one for its error."""
        x, y = _residual(np.column_stack([cause, opening]), rivals).T
        if (squares := x @ x) < 1e-6:
            return cls(0.0, 0.0, 0.0)
        slope, block = x @ y / squares, ((at - at[0]) // (2 * HOUR)).astype(int)
        leverage = np.bincount(block, x**2) / squares  # one telling block must not vouch for itself
        errors = np.bincount(block, x * (y - slope * x)) / np.maximum(1 - leverage, 0.01)
        return cls(float(slope), float(np.sqrt(errors @ errors) / squares), float(np.sqrt(squares / len(x))))

    @property
    def at_least(self) -> float:
        return self.value - 2 * self.error


def _curve(values: np.ndarray, pieces: int) -> np.ndarray:
    """Columns from which any smooth function of `values` can be built."""
    knots = np.unique(np.linspace(values.min(), values.max(), pieces + 1))
    return np.column_stack([np.interp(values, knots, peak) for peak in np.eye(len(knots))])


def _residual(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return values - columns @ np.linalg.lstsq(columns.T @ columns, columns.T @ values, rcond=1e-10)[0]


def _misfit(opening: np.ndarray, *curves: np.ndarray) -> float:
    return float(np.sum(_residual(opening, np.hstack(curves)) ** 2))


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
    leaves: int = 0

    @property
    def labels_until(self) -> float:
        return self.labelled.get(self.model or "", 0.0)

    @property
    def lacks(self) -> str:
        return self.verdict.shortfall or "its evidence is too old"

    def holds(self, now: float) -> bool:
        return now < max(self.light_until, self.labels_until)

    def proofs(self, now: float) -> list[str]:
        return [proof for proof, until in (("light", self.light_until), ("labels", self.labels_until)) if now < until]

    def outlook(self, now: float) -> tuple[float, float | None]:
        """The progress towards trust, from 0 to 1, and the likely wait. That is None if waiting alone will not do."""
        if self.holds(now):
            return 1.0, None
        if not self.points:
            return 0.0, None
        seen = self.points[-1].at - self.points[0].at
        needed = USUALLY if seen < USUALLY else DAY * ceil(seen / DAY + 0.01)
        hopeful = now - self.points[-1].at < DAY / 2 and (seen < USUALLY or self.verdict == TOO_FEW_NIGHTS)
        hopeful &= seen < 2 * USUALLY
        return min(0.9, seen / needed), max(ASSESS_EVERY, self.points[0].at + needed - now) if hopeful else None

    def add(self, point: Point) -> None:
        if not self.points or point.at - self.points[-1].at >= SPACING:
            self.points.append(point)

    def review(self, now: float, scale: float | None, *, cam: bool, light_is_guessed: bool) -> None:
        held = now < self.light_until
        # Every look is one more chance for a fooled reader, so they are frequent only while the evidence is new.
        new = not held and (not self.points or now - self.points[0].at < 2 * USUALLY)
        if now - self.assessed < (ASSESS_EVERY if new else REASSESS_EVERY):
            return
        self.assessed = now
        self.points = [point for point in self.points if now - point.at < WINDOW]
        self.verdict = assess(self.points, scale, held=held, cam=cam, light_is_guessed=light_is_guessed)
        if not self.verdict.shortfall:
            self.light_until, self.ever = self.points[-1].at + LIGHT_EVIDENCE_LASTS, True

    def check_labels(self, passed: bool, now: float) -> None:
        """The grower's labels overrule the light, either way."""
        self.labelled = {model: until for model, until in self.labelled.items() if until > now}
        self.labelled[self.model or ""] = now + LABEL_EVIDENCE_LASTS if passed else 0.0
        self.ever |= passed
        if not passed:
            self.light_until, self.assessed = 0.0, now
            self.points, self.verdict = [], Verdict("it disagrees with your labels; teach the model")
