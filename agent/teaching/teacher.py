"""Teaches both networks, and keeps only what does better on frames that it did not learn from."""

from collections.abc import Sequence
from types import ModuleType

import numpy as np

from agent.images import read_image
from agent.labelled import LabelledFrame, holds_centre, match
from agent.teaching import finding, reading
from agent.teaching.finding import FindingExercise
from agent.teaching.outcome import Comparison, Outcome
from agent.teaching.reading import ReadingExercise
from agent.vision import quality, scale
from agent.vision.analyser import Analyser
from agent.vision.finder import Finds
from agent.vision.lesson import Correction, Lesson

FOLDS = 5
WORTHWHILE = 0.01


def teach(analyser: Analyser, frames: Sequence[LabelledFrame]) -> Outcome:
    """Each correction is learnt afresh from the untaught model, and must then beat the one in force."""
    untaught = analyser.taught(None)
    exercises = [_exercises(untaught, frame) for frame in frames]
    pores = [exercise for _, exercise in exercises if exercise]
    finder, found = _examine(finding, [exercise for exercise, _ in exercises], analyser.finder.correction)
    reader, read = _examine(reading, pores, analyser.reader.correction)
    needed = finder or reader or analyser.model_hash != analyser.base_hash  # an empty lesson displaces a bad one
    lesson = Lesson(untaught.base_hash, finder, reader).to_bytes() if needed else None
    return Outcome(lesson, found, read, reading.count_states(pores))


def _examine(
    subject: ModuleType, exercises: Sequence[object], earlier: Correction | None
) -> tuple[Correction | None, Comparison]:
    """Cross-validates in blocks of neighbouring frames, since neighbours often show the same stomata."""

    def mark_of(correction: Correction | None) -> float:
        return subject.mark([(exercise, correction) for exercise in exercises])

    if note := subject.shortfall(exercises):
        return earlier, Comparison(None, None, False, note + " The earlier teaching stays." * bool(earlier))
    attempts = []
    for held_out in np.array_split(range(len(exercises)), min(FOLDS, len(exercises))):
        correction = subject.learn([exercise for n, exercise in enumerate(exercises) if n not in held_out])
        attempts += [(exercises[n], correction) for n in held_out]
    before, after = mark_of(None), subject.mark(attempts)
    fresh = subject.learn(exercises) if after >= before + WORTHWHILE else None
    # The earlier one has seen many of these frames, so against a held-out figure it would nearly always win.
    if earlier and mark_of(earlier) >= mark_of(fresh):
        return earlier, Comparison(before, after, False, "The earlier teaching does as well, and stays.")
    if fresh:
        return fresh, Comparison(before, after, True, "Better on frames that it did not learn from.")
    note = "No better than the untaught model." + " The earlier teaching is worse, and goes." * bool(earlier)
    return None, Comparison(before, after, False, note)


def _exercises(analyser: Analyser, frame: LabelledFrame) -> tuple[FindingExercise, ReadingExercise | None]:
    grey = quality.to_grey(read_image(frame.path))
    labelled = Finds(np.reshape([label.box for label in frame.labels], (-1, 4)), np.ones(len(frame.labels)))
    _, typical_px = scale.survey_at_scale(analyser.finder, grey, None)
    typical_px = typical_px or scale.scale_of(labelled)
    survey = analyser.finder.survey(grey, scale.zoom_for(grey, typical_px), with_features=True)
    exercise = FindingExercise(frame, survey, analyser.min_score)
    if not (stated := [label for label in frame.labels if label.is_open is not None and not label.doubtful]):
        return exercise, None
    # The reader will be given the finder's boxes, so it learns from those where there are any.
    found = survey.finds(scale.LIKELY).boxes.tolist()
    box_of = dict(zip(match(found, stated, holds_centre), found, strict=True))
    finds = Finds(np.array([box_of.get(label, label.box) for label in stated]), np.ones(len(stated)))
    return exercise, ReadingExercise(stated, analyser.reader.read(grey, finds, typical_px))
