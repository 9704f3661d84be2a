"""Teaching the reader: on which side of each grade's threshold a pore is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agent.evaluation.metrics import balanced_accuracy
from agent.findings import State
from agent.labelled import Label
from agent.teaching.regression import Questions, fit
from agent.vision.geometry import FULLY_OPEN, MODERATELY_OPEN, SLIGHTLY_OPEN
from agent.vision.lesson import Correction
from agent.vision.reader import Pores

PENALTY = 0.3
DOUBT = 0.06  # openness over which the odds grow e-fold, on a crop that the reader has never seen
FEWEST_OF_EACH = 5


@dataclass(frozen=True)
class ReadingExercise:
    labels: list[Label]  # each with a state
    pores: Pores  # untaught

    def questions(self, weight_of: dict[bool | None, float]) -> Questions:
        rows = []
        for n, label in enumerate(self.labels):
            rows.append((n, SLIGHTLY_OPEN, label.is_open, weight_of[label.is_open]))
            if label.grade:
                rows.append((n, MODERATELY_OPEN, label.grade is not State.SOPEN, 0.5))
                rows.append((n, FULLY_OPEN, label.grade is State.LOPEN, 0.5))
        stomata, thresholds, truth, weights = map(np.array, zip(*rows, strict=True))
        odds = (self.pores.signed_openness[stomata] - thresholds) / DOUBT
        return Questions(self.pores.features[stomata], odds, truth, weights)

    def verdicts(self, correction: Correction | None) -> list[tuple[bool, bool]]:
        openness = self.pores.signed_openness + (correction(self.pores.features) if correction else 0)
        return [(bool(said >= SLIGHTLY_OPEN), bool(a.is_open)) for said, a in zip(openness, self.labels, strict=True)]


def count_states(exercises: Sequence[ReadingExercise]) -> tuple[int, int]:
    states = [label.is_open for exercise in exercises for label in exercise.labels]
    return states.count(True), states.count(False)


def shortfall(exercises: Sequence[ReadingExercise]) -> str | None:
    if min(count_states(exercises)) < FEWEST_OF_EACH or len(exercises) < 2:
        return f"Mark at least {FEWEST_OF_EACH} open and {FEWEST_OF_EACH} closed stomata, over two frames or more."
    return None


def learn(exercises: Sequence[ReadingExercise]) -> Correction:
    """Open and closed weigh the same in all, or labels taken at noon would teach that stomata are always open."""
    opened, closed = count_states(exercises)
    weight_of: dict[bool | None, float] = {
        True: (opened + closed) / (2 * opened + 1),
        False: (opened + closed) / (2 * closed + 1),
    }
    odds = fit(Questions.join([exercise.questions(weight_of) for exercise in exercises]), PENALTY)
    return Correction(odds.weights * DOUBT, odds.bias * DOUBT)


def mark(attempts: Sequence[tuple[ReadingExercise, Correction | None]]) -> float:
    return balanced_accuracy([verdict for exercise, fix in attempts for verdict in exercise.verdicts(fix)]) or 0.0
