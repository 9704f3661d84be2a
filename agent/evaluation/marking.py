"""Runs a model over labelled frames."""

import copy
from collections.abc import Iterable

from agent.evaluation.metrics import Evaluation
from agent.images import read_image
from agent.labelled import LabelledFrame
from agent.vision.analyser import Analyser

LOWEST_SCORE = 0.01  # average precision and the curves need the weak finds too


def mark(analyser: Analyser, frames: Iterable[LabelledFrame]) -> Evaluation:
    eager = copy.copy(analyser)
    eager.min_score = min(analyser.min_score, LOWEST_SCORE)
    return Evaluation([(frame, eager.analyse(read_image(frame.path)).stomata) for frame in frames], analyser.min_score)
