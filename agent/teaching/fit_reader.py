"""Teaching the reader: how wide a pore is, or on which side of each grade's threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agent.core.analysis import State
from agent.teaching.labels import Label
from agent.teaching.matching import balanced_accuracy
from agent.teaching.regression import TrainingSet, fit
from agent.vision.geometry import FULLY_OPEN, MODERATELY_OPEN, SLIGHTLY_OPEN
from agent.vision.lesson import Correction
from agent.vision.reader import Pores

PENALTY = 0.3
DOUBT = 0.06  # openness over which the odds grow e-fold, on a crop that the reader has never seen
FEWEST_OF_EACH = 5
WIDTH_WEIGHT, WIDTH_TOLERANCE = 8.0, 1.15


@dataclass(frozen=True)
class ReaderSample:
    labels: list[Label]  # each with a state
    pores: Pores  # untaught

    def training_set(self, weight_of: dict[bool | None, float]) -> TrainingSet:
        rows: list[tuple[int, float, float, float]] = []
        for n, label in enumerate(self.labels):
            rows.append((n, SLIGHTLY_OPEN, bool(label.is_open), weight_of[label.is_open]))
            if openness := self._corrected_openness(n):  # even odds of being wider than that
                rows.append((n, openness, 0.5, WIDTH_WEIGHT))
            elif label.grade:
                rows.append((n, MODERATELY_OPEN, label.grade is not State.SOPEN, 0.5))
                rows.append((n, FULLY_OPEN, label.grade is State.LOPEN, 0.5))
        stomata, thresholds, truth, weights = map(np.array, zip(*rows, strict=True))
        odds = (self.pores.signed_openness[stomata] - thresholds) / DOUBT
        return TrainingSet(self.pores.features[stomata], odds, truth, weights)

    def verdicts(self, correction: Correction | None, with_widths: bool = True) -> list[tuple[bool, bool]]:
        """Whether each pore is read as wider than a threshold, and whether it is. A width sets one on each side."""
        openness = self.pores.signed_openness + (correction(self.pores.features) if correction else 0)
        verdicts = []
        for n, (said, label) in enumerate(zip(openness.tolist(), self.labels, strict=True)):
            verdicts.append((said >= SLIGHTLY_OPEN, bool(label.is_open)))
            if with_widths and (true := self._corrected_openness(n)):
                verdicts += [(said > true / WIDTH_TOLERANCE, True), (said > true * WIDTH_TOLERANCE, False)]
        return verdicts

    def _corrected_openness(self, n: int) -> float:
        return (self.labels[n].pore_width_px or 0) / float(self.pores.lengths[n])


def count_states(samples: Sequence[ReaderSample]) -> tuple[int, int]:
    states = [label.is_open for sample in samples for label in sample.labels]
    return states.count(True), states.count(False)


def shortfall(samples: Sequence[ReaderSample]) -> str | None:
    sides = [truth for sample in samples for _, truth in sample.verdicts(None)]
    if min(sides.count(True), sides.count(False)) < FEWEST_OF_EACH or len(samples) < 2:
        return f"Label at least {FEWEST_OF_EACH} open and {FEWEST_OF_EACH} closed stomata, over two frames or more."
    return None


def learn(samples: Sequence[ReaderSample]) -> Correction:
    """Open and closed weigh the same in all, or labels taken at noon would teach that stomata are always open."""
    opened, closed = count_states(samples)
    weight_of: dict[bool | None, float] = {
        True: (opened + closed) / (2 * opened + 1),
        False: (opened + closed) / (2 * closed + 1),
    }
    odds = fit(TrainingSet.join([sample.training_set(weight_of) for sample in samples]), PENALTY)
    return Correction(odds.weights * DOUBT, odds.bias * DOUBT)


def accuracy(attempts: Sequence[tuple[ReaderSample, Correction | None]]) -> float:
    return balanced_accuracy([verdict for sample, fix in attempts for verdict in sample.verdicts(fix)]) or 0.0
