"""Runs a model over labelled frames."""

import copy
from collections.abc import Iterable

from agent.teaching.labels import LabelledFrame
from agent.training.evaluation.metrics import Evaluation
from agent.vision.analyser import Analyser
from agent.vision.images import read_image

LOWEST_SCORE = 0.01  # average precision and the curves need the weak finds too


def evaluate_model(analyser: Analyser, frames: Iterable[LabelledFrame]) -> Evaluation:
    eager = copy.copy(analyser)
    eager.min_score = min(analyser.min_score, LOWEST_SCORE)
    return Evaluation([(frame, eager.analyse(read_image(frame.path)).stomata) for frame in frames], analyser.min_score)
