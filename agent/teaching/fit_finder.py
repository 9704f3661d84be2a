"""Teaching the finder: which of its peaks are stomata."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agent.core.analysis import Box
from agent.teaching.labels import Label, LabelledFrame
from agent.teaching.matching import holds_centre, match
from agent.teaching.regression import TrainingSet, fit
from agent.vision.finder import NEVER, ScoreMap
from agent.vision.lesson import Correction

PENALTY = 0.5
FAINT = 0.005  # a score


@dataclass(frozen=True)
class FinderSample:
    frame: LabelledFrame
    score_map: ScoreMap  # untaught, with features
    min_score: float

    def training_set(self) -> TrainingSet:
        """Where the grower has not said, the network's own answer stands, at a lower weight."""
        score_map, frame = self.score_map, self.frame
        truth = np.zeros_like(score_map.scores) if frame.exhaustive else score_map.scores.copy()
        # Any cell could become a peak, so all are asked; of the plain background, a sample stands for the rest.
        weights = np.where(score_map.scores > FAINT, 0.2, 0.0)
        weights[::3, ::3] += 1.8 * (weights[::3, ::3] == 0)
        weights[score_map.peaks(FAINT)] = 1.0 if frame.exhaustive else 0.2
        centres = score_map.centres
        verdicts = [(box, False, False) for box in frame.rejected] + [(a.box, True, a.doubtful) for a in frame.labels]
        for box, is_stoma, doubtful in verdicts:
            inside = ((centres >= box[:2]) & (centres <= box[2:])).all(2)
            weights[inside], truth[inside] = 0 if doubtful else 0.2, score_map.scores[inside] * is_stoma
            if inside.any() and not doubtful:
                best = np.unravel_index(np.where(inside, score_map.logits, -np.inf).argmax(), inside.shape)
                truth[best], weights[best] = is_stoma, 1
        asked = (weights > 0) & (score_map.logits > NEVER)
        return TrainingSet(score_map.features[asked], score_map.logits[asked], truth[asked], weights[asked])

    def tally(self, correction: Correction | None) -> tuple[int, int, int]:
        """Stomata found, false finds, and stomata labelled."""
        score_map = self.score_map.corrected(correction) if correction else self.score_map
        boxes: list[Box] = score_map.detections(self.min_score).boxes.tolist()
        pairs = match(boxes, self.frame.labels, holds_centre)
        strays = [box for box, label in zip(boxes, pairs, strict=True) if label is None]
        rejections = match(strays, [Label(box) for box in self.frame.rejected], holds_centre)
        false = len(strays) if self.frame.exhaustive else sum(map(bool, rejections))
        hits = sum(label is not None and not label.doubtful for label in pairs)
        return hits, false, sum(not label.doubtful for label in self.frame.labels)


def shortfall(samples: Sequence[FinderSample]) -> str | None:
    if sum(sample.frame.exhaustive and bool(sample.frame.labels) for sample in samples) < 2:
        return "Box every stoma in at least two frames, so that false finds can be counted."
    return None


def learn(samples: Sequence[FinderSample]) -> Correction:
    return fit(TrainingSet.join([sample.training_set() for sample in samples]), PENALTY)


def accuracy(attempts: Sequence[tuple[FinderSample, Correction | None]]) -> float:
    hits, false, labelled = np.sum([sample.tally(correction) for sample, correction in attempts], 0).tolist()
    return 2 * hits / (hits + false + labelled)
