"""Finds the steps in a noisy curve, and fits each with a lag and an exponential approach to a new level."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

FEWEST_POINTS = 8
CLEAR = 6  # times the noise, for a change to be a step
MISFIT = 0.08  # of the amplitude: beyond this and the noise, the curve has another shape
SETTLED = 2  # time constants must be seen, or the final level is a guess


class Declined(Exception):
    """There is no step to fit. The message says why."""


@dataclass(frozen=True)
class Step:
    baseline: float
    amplitude: float
    lag: float
    time_constant: float
    amplitude_error: float  # each error is one standard error
    lag_error: float
    time_constant_error: float

    def at(self, times: np.ndarray) -> np.ndarray:
        return self.baseline + self.amplitude * _rise(times, self.lag, self.time_constant)


def find_steps(values: np.ndarray, smallest: float) -> list[slice]:
    """Each rise or fall of at least `smallest`, with the level stretches on either side, which neighbours share."""
    if len(values) < FEWEST_POINTS:
        return []
    noise = _noise(values)
    smooth = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(values, 1, "edge"), 3), axis=1)
    turns = _turns(smooth, max(smallest, CLEAR * noise))
    steps = []
    for number, (start, end) in enumerate(pairwise(turns)):
        before = turns[number - 1] if number else 0
        after = turns[number + 2] if number + 2 < len(turns) else len(values) - 1
        level = max(3 * noise, 0.01 * abs(smooth[end] - smooth[start]))
        first = before + int(np.flatnonzero(abs(smooth[before : start + 1] - smooth[start]) <= level)[0])
        last = end + int(np.flatnonzero(abs(smooth[end : after + 1] - smooth[end]) <= level)[-1])
        steps.append(slice(first if number else 0, last + 1 if end != turns[-1] else len(values)))
    return steps


def fit_step(times: np.ndarray, values: np.ndarray, smallest: float) -> Step:
    """By least squares, or raises Declined. `times` must not fall."""
    if len(np.unique(times)) < FEWEST_POINTS:
        raise Declined(f"fewer than {FEWEST_POINTS} frames")
    fitted = _refined(times, values, _best_on_grid(times, values))
    baseline, amplitude, lag, tau = map(float, (*fitted[:3], np.exp(fitted[3])))
    residuals, slopes = _residuals_and_slopes(times, values, fitted)
    scatter = np.sqrt(residuals @ residuals / (len(times) - len(fitted)))
    # Residuals that run together are fewer independent measurements than they seem.
    alike = np.clip(residuals[1:] @ residuals[:-1] / (residuals @ residuals or 1), 0, 0.9)
    errors = scatter * np.sqrt(np.diag(np.linalg.pinv(slopes.T @ slopes)).clip(0) * (1 + alike) / (1 - alike))
    if np.ptp(values - residuals) < max(smallest, 2 * scatter):
        raise Declined("no step")
    if times[-1] - lag < SETTLED * tau:
        raise Declined("it has not levelled off")
    if scatter > max(2 * _noise(values), MISFIT * abs(amplitude)):
        raise Declined("not the shape of one step")
    if ((times > lag) & (times < lag + 3 * tau)).sum() < 2:
        raise Declined("too quick for the frames")
    if errors[3] > 0.5:
        raise Declined("too noisy")
    return Step(baseline, amplitude, lag, tau, float(errors[1]), float(errors[2]), float(errors[3] * tau))


def _rise(times: np.ndarray, lag: float | np.ndarray, time_constant: float | np.ndarray) -> np.ndarray:
    return np.asarray(-np.expm1(-(times - lag).clip(0) / time_constant))


def _noise(values: np.ndarray) -> float:
    """One sigma, from second differences, which a smooth curve hardly touches."""
    return float(np.median(np.abs(np.diff(values, 2))) * 1.4826 / np.sqrt(6))


def _turns(values: np.ndarray, swing: float) -> list[int]:
    """The peaks and troughs, in turn, that lie at least `swing` apart."""
    spread = np.maximum.accumulate(values) - np.minimum.accumulate(values)
    if spread[-1] < swing:
        return []
    begun = values[: int(np.argmax(spread >= swing)) + 1]
    turns = sorted([int(begun.argmin()), int(begun.argmax())])
    for index in range(len(begun), len(values)):
        onwards = (values[index] - values[turns[-1]]) * np.sign(values[turns[-1]] - values[turns[-2]])
        if onwards > 0:
            turns[-1] = index
        elif onwards <= -swing:
            turns.append(index)
    return turns


def _best_on_grid(times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Baseline, amplitude, lag and the time constant's logarithm. The first two follow from the others."""
    span = times[-1] - times[0]
    grid = np.array([*product(times[0] + span * np.arange(24) / 25, span * np.geomspace(1 / len(times), 1, 10))])
    rises = _rise(times, grid[:, :1], grid[:, 1:])
    centred = rises - rises.mean(1, keepdims=True)
    shared, spread = centred @ values, (centred**2).sum(1)
    best = np.argmax(shared**2 / spread)
    amplitude = shared[best] / spread[best]
    return np.array([values.mean() - amplitude * rises[best].mean(), amplitude, grid[best, 0], np.log(grid[best, 1])])


def _refined(times: np.ndarray, values: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Gauss-Newton, with each move halved until it helps."""
    span = times[-1] - times[0]
    lowest = [-np.inf, -np.inf, times[0], np.log(span / len(times) / 10)]
    highest = [np.inf, np.inf, times[-1], np.log(10 * span)]
    residuals, slopes = _residuals_and_slopes(times, values, fitted)
    for _ in range(40):
        move = np.linalg.lstsq(slopes, residuals, rcond=None)[0]
        if fitted[2] == times[0] and move[2] < 0:  # it was under way at the first frame, so the lag stays there
            move = np.linalg.lstsq(slopes * [1, 1, 0, 1], residuals, rcond=None)[0]
        for share in 0.5 ** np.arange(8):
            tried = np.clip(fitted + share * move, lowest, highest)
            left, new_slopes = _residuals_and_slopes(times, values, tried)
            if left @ left < (1 - 1e-6) * (residuals @ residuals):
                fitted, residuals, slopes = tried, left, new_slopes
                break
        else:
            break
    return fitted


def _residuals_and_slopes(times: np.ndarray, values: np.ndarray, fitted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    baseline, amplitude, lag, tau = *fitted[:3], np.exp(fitted[3])
    rise = _rise(times, lag, tau)
    by_lag = -amplitude * (1 - rise) / tau * (times > lag)
    slopes = np.column_stack([np.ones_like(rise), rise, by_lag, by_lag * (times - lag)])
    return values - baseline - amplitude * rise, slopes
