"""Fits a correction to a network's last layer."""

from dataclasses import dataclass

import numpy as np

from agent.vision.lesson import Correction

BIAS_PENALTY = 0.3


@dataclass(frozen=True)
class TrainingSet:
    """Cases for a logistic regression, one a row."""

    features: np.ndarray
    odds: np.ndarray  # the network's own answer, as log odds
    truth: np.ndarray  # from 0 to 1
    weights: np.ndarray

    @classmethod
    def join(cls, parts: list["TrainingSet"]) -> "TrainingSet":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def fit(rows: TrainingSet, penalty: float) -> Correction:
    """Logistic regression on top of the network's odds. The penalty keeps what the labels do not contradict."""
    features = rows.features.astype(float)
    centre = np.average(features, 0, rows.weights)
    spread = np.sqrt(np.average(np.square(features - centre).sum(1), weights=rows.weights)) + 1e-9
    design = np.column_stack([(features - centre) / spread, np.ones(len(features))])
    penalties = np.append(np.full(len(centre), penalty), BIAS_PENALTY)
    # The loss curves no more than this anywhere, so each step is sure to descend.
    step = np.linalg.inv(design.T * rows.weights / 4 @ design + np.diag(penalties))
    solution = np.zeros(len(penalties))
    for _ in range(150):
        said = 0.5 + 0.5 * np.tanh((rows.odds + design @ solution) / 2)
        solution -= step @ (design.T @ (rows.weights * (said - rows.truth)) + penalties * solution)
    weights = solution[:-1] / spread
    return Correction(weights.astype(np.float32), float(solution[-1] - centre @ weights))
