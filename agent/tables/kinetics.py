"""How fast a leaf's pores opened and closed in a time-lapse."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from agent.core.analysis import Status, rounded
from agent.core.errors import StomataError
from agent.tables.result import Result, Row
from agent.tables.steps import FEWEST_POINTS, Declined, Step, find_steps, fit_step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SMALLEST_STEP = 0.03  # of the pores' length; a change of light or focus can move a width by nearly this
SEEN_ENOUGH = 0.7  # of the frames, for a pore to be used


@dataclass(frozen=True)
class Fit:
    """Of pore width in pixels, against seconds from the first frame."""

    number: int | None  # of the leaf's step, from 1
    track: int | None  # None for the leaf
    frames: slice
    outcome: Step | str  # or why it was declined


@dataclass(frozen=True, eq=False)
class Kinetics:
    """The curves of one leaf, and their fits."""

    series: str
    um_per_px: float | None
    times_s: np.ndarray
    leaf_px: np.ndarray
    pores_px: dict[int, np.ndarray]  # by track; NaN where it was unreadable
    fits: list[Fit]

    def rows(self) -> list[Row]:
        """For each step, the leaf's row and then each pore's."""
        return list(map(self._row, self.fits))

    def plot(self) -> "Figure":
        from matplotlib.figure import Figure

        figure = Figure(figsize=(10, 5.5), layout="constrained")
        axes, minutes, scale = figure.subplots(), self.times_s / 60, self.um_per_px or 1
        for place, widths in enumerate(self.pores_px.values()):
            axes.plot(minutes, widths * scale, color="0.8", linewidth=0.6, label=None if place else "each pore")
        axes.plot(minutes, self.leaf_px * scale, "k.", label="the leaf")
        for fit in (fit for fit in self.fits if fit.track is None):
            if isinstance(step := fit.outcome, str):
                axes.plot([], [], " ", label=f"not fitted: {step}")
                continue
            times = np.linspace(self.times_s[fit.frames][0], self.times_s[fit.frames][-1], 300)
            tau = f"τ {step.time_constant / 60:.3g} ± {step.time_constant_error / 60:.2g} min"
            axes.plot(times / 60, step.at(times) * scale, linewidth=2, label=f"from {step.lag / 60:.1f} min, {tau}")
        axes.set(xlabel="Minutes", ylabel=f"Pore width, {'µm' if self.um_per_px else 'px'}")
        axes.set_title(self.series.encode(errors="replace").decode(), parse_math=False)
        figure.legend(loc="outside right upper", fontsize="small")
        return figure

    def _row(self, fit: Fit) -> Row:
        step = fit.outcome if isinstance(fit.outcome, Step) else None

        def value(name: str, scale: float | None = 1) -> float | None:
            return rounded(getattr(step, name) * scale) if step and scale else None

        return {
            "series": self.series,
            "step": fit.number,
            "track": fit.track,
            "direction": step and ("opening" if step.amplitude > 0 else "closing"),
            "lag_s": value("lag"),
            "lag_error_s": value("lag_error"),
            "time_constant_s": value("time_constant"),
            "time_constant_error_s": value("time_constant_error"),
            **{
                f"{name}_{unit}": value(name, scale)
                for unit, scale in (("px", 1), ("um", self.um_per_px))
                for name in ("baseline", "amplitude", "amplitude_error")
            },
            "declined": None if step else fit.outcome,
        }


def fit_kinetics(results: Iterable[Result]) -> list[Kinetics]:
    """One for each leaf among the results of a time-lapse. A leaf that slipped out of view begins another."""
    leaves: list[tuple[str, list[tuple[float, Result]]]] = []
    before = None
    for result in results:
        if not (moment := result.moment):
            raise StomataError("Kinetics need a time-lapse")
        goes_on = before and before.series == moment.series and before.frame < moment.frame
        if not goes_on or result.analysis.following.same_leaf is False:
            leaves.append((moment.series, []))
        if moment.time_s is not None:
            leaves[-1][1].append((moment.time_s, result))
        before = moment
    for series, timed in leaves:
        if not timed:
            raise StomataError(
                f"{series}: its files hold no times, which kinetics need; give the interval with --every"
            )
    return [_of_leaf(series, sorted(timed, key=lambda each: each[0])) for series, timed in leaves]


def _of_leaf(series: str, timed: list[tuple[float, Result]]) -> Kinetics:
    usable = [(second, result.analysis) for second, result in timed if result.analysis.status is Status.OK]
    pores: dict[int, np.ndarray] = {}
    lengths = []
    for frame, (_, analysis) in enumerate(usable):
        for stoma in analysis.stomata:
            if stoma.pore and stoma.track and stoma.openness is not None:
                if stoma.track not in pores:
                    pores[stoma.track] = np.full(len(usable), np.nan)
                # Unlike the stated width, this goes on falling where a pore already counts as closed.
                pores[stoma.track][frame] = stoma.openness * stoma.pore.length_px
                lengths.append(stoma.pore.length_px)
    pores = {track: pores[track] for track in sorted(pores) if np.isfinite(pores[track]).mean() >= SEEN_ENOUGH}
    widths = np.array(list(pores.values())).reshape(len(pores), len(usable))
    kept = np.isfinite(widths).any(0)
    times, leaf = np.array([second for second, _ in usable], float)[kept], _mean_width(widths[:, kept])
    pores = {track: each[kept] for track, each in pores.items()}

    fits, smallest = [], SMALLEST_STEP * fmean(lengths or [0])
    for number, frames in enumerate(find_steps(leaf, smallest), 1):
        for track, curve in (None, leaf), *pores.items():
            seen = np.isfinite(curve[frames])
            try:
                fits.append(Fit(number, track, frames, fit_step(times[frames][seen], curve[frames][seen], smallest)))
            except Declined as why:
                fits.append(Fit(number, track, frames, str(why)))
    why_none = "no step" if len(times) >= FEWEST_POINTS else f"fewer than {FEWEST_POINTS} frames with measured pores"
    return Kinetics(series, timed[0][1].um_per_px, times, leaf, pores, fits or [Fit(None, None, slice(0), why_none)])


def _mean_width(widths: np.ndarray) -> np.ndarray:
    """Of each frame. It allows for the usual width of the pores that a frame lacks, so that losing one is no step."""
    if not widths.size:
        return np.zeros(0)
    usual = np.nanmean(widths, 1).clip(1e-3)
    return np.asarray(np.nansum(widths, 0) / (usual @ np.isfinite(widths)) * usual.mean())
