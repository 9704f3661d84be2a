"""Teaching the finder: which of its peaks are stomata."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agent.findings import Box
from agent.labelled import Label, LabelledFrame, holds_centre, match
from agent.teaching.regression import Questions, fit
from agent.vision.finder import NEVER, Survey
from agent.vision.lesson import Correction

PENALTY = 0.5
STIRRING = 0.005  # a score


@dataclass(frozen=True)
class FindingExercise:
    frame: LabelledFrame
    survey: Survey  # untaught, with features
    min_score: float

    def questions(self) -> Questions:
        """Where the grower has not said, the network's own answer stands, at a lower weight."""
        survey, frame = self.survey, self.frame
        truth = np.zeros_like(survey.scores) if frame.exhaustive else survey.scores.copy()
        # Any cell could become a peak, so all are asked; of the plain background, a sample stands for the rest.
        weights = np.where(survey.scores > STIRRING, 0.2, 0.0)
        weights[::3, ::3] += 1.8 * (weights[::3, ::3] == 0)
        weights[survey.peaks(STIRRING)] = 1.0 if frame.exhaustive else 0.2
        centres = survey.centres
        verdicts = [(box, False, False) for box in frame.rejected] + [(a.box, True, a.doubtful) for a in frame.labels]
        for box, is_stoma, doubtful in verdicts:
            inside = ((centres >= box[:2]) & (centres <= box[2:])).all(2)
            weights[inside], truth[inside] = 0 if doubtful else 0.2, survey.scores[inside] * is_stoma
            if inside.any() and not doubtful:
                best = np.unravel_index(np.where(inside, survey.logits, -np.inf).argmax(), inside.shape)
                truth[best], weights[best] = is_stoma, 1
        asked = (weights > 0) & (survey.logits > NEVER)
        return Questions(survey.features[asked], survey.logits[asked], truth[asked], weights[asked])

    def tally(self, correction: Correction | None) -> tuple[int, int, int]:
        """Stomata found, false finds, and stomata labelled."""
        survey = self.survey.corrected(correction) if correction else self.survey
        boxes: list[Box] = survey.finds(self.min_score).boxes.tolist()
        pairs = match(boxes, self.frame.labels, holds_centre)
        strays = [box for box, label in zip(boxes, pairs, strict=True) if label is None]
        rejections = match(strays, [Label(box) for box in self.frame.rejected], holds_centre)
        false = len(strays) if self.frame.exhaustive else sum(map(bool, rejections))
        hits = sum(label is not None and not label.doubtful for label in pairs)
        return hits, false, sum(not label.doubtful for label in self.frame.labels)


def shortfall(exercises: Sequence[FindingExercise]) -> str | None:
    if sum(exercise.frame.exhaustive and bool(exercise.frame.labels) for exercise in exercises) < 2:
        return "Box every stoma in at least two frames, so that false finds can be counted."
    return None


def learn(exercises: Sequence[FindingExercise]) -> Correction:
    return fit(Questions.join([exercise.questions() for exercise in exercises]), PENALTY)


def mark(attempts: Sequence[tuple[FindingExercise, Correction | None]]) -> float:
    hits, false, labelled = np.sum([exercise.tally(correction) for exercise, correction in attempts], 0).tolist()
    return 2 * hits / (hits + false + labelled)
