"""Teaches both networks, and keeps only what does better on frames that it did not learn from."""

from collections.abc import Sequence
from types import ModuleType

import numpy as np

from agent.teaching import fit_finder, fit_reader
from agent.teaching.fit_finder import FinderSample
from agent.teaching.fit_reader import ReaderSample
from agent.teaching.labels import LabelledFrame
from agent.teaching.matching import holds_centre, match
from agent.teaching.outcome import Comparison, Outcome
from agent.vision import quality, scale
from agent.vision.analyser import Analyser
from agent.vision.finder import Detections
from agent.vision.images import read_image
from agent.vision.lesson import Correction, Lesson

FOLDS = 5
WORTHWHILE = 0.01


def teach(analyser: Analyser, frames: Sequence[LabelledFrame]) -> Outcome:
    """Each correction is learnt afresh from the untaught model, and must then beat the one in force."""
    untaught = analyser.taught(None)
    samples = [_samples(untaught, frame) for frame in frames]
    pores = [sample for _, sample in samples if sample]
    finder, found = _cross_validate(fit_finder, [sample for sample, _ in samples], analyser.finder.correction)
    reader, read = _cross_validate(fit_reader, pores, analyser.reader.correction)
    needed = finder or reader or analyser.model_hash != analyser.base_hash  # an empty lesson displaces a bad one
    lesson = Lesson(untaught.base_hash, finder, reader).to_bytes() if needed else None
    return Outcome(lesson, untaught.taught(lesson).model_hash, found, read, fit_reader.count_states(pores))


def _cross_validate(
    subject: ModuleType, samples: Sequence[object], earlier: Correction | None
) -> tuple[Correction | None, Comparison]:
    """Cross-validates in blocks of neighbouring frames, since neighbours often show the same stomata."""

    def accuracy_of(correction: Correction | None) -> float:
        return subject.accuracy([(sample, correction) for sample in samples])

    if note := subject.shortfall(samples):
        return earlier, Comparison(None, None, False, note + " The earlier teaching stays." * bool(earlier))
    attempts = []
    for held_out in np.array_split(range(len(samples)), min(FOLDS, len(samples))):
        correction = subject.learn([sample for n, sample in enumerate(samples) if n not in held_out])
        attempts += [(samples[n], correction) for n in held_out]
    before, after = accuracy_of(None), subject.accuracy(attempts)
    fresh = subject.learn(samples) if after >= before + WORTHWHILE else None
    # The earlier one has seen many of these frames, so against a held-out figure it would nearly always win.
    if earlier and accuracy_of(earlier) >= accuracy_of(fresh):
        return earlier, Comparison(before, after, False, "The earlier teaching does as well, and stays.")
    if fresh:
        return fresh, Comparison(before, after, True, "Better on frames that it did not learn from.")
    note = "No better than the untaught model." + " The earlier teaching is worse, and goes." * bool(earlier)
    return None, Comparison(before, after, False, note)


def _samples(analyser: Analyser, frame: LabelledFrame) -> tuple[FinderSample, ReaderSample | None]:
    grey = quality.to_grey(read_image(frame.path))
    labelled = Detections(np.reshape([label.box for label in frame.labels], (-1, 4)), np.ones(len(frame.labels)))
    _, typical_px = scale.find_at_scale(analyser.finder, grey, None)
    typical_px = typical_px or scale.scale_of(labelled)
    score_map = analyser.finder.score_map(grey, scale.zoom_for(grey, typical_px), with_features=True)
    sample = FinderSample(frame, score_map, analyser.min_score)
    if not (stated := [label for label in frame.labels if label.is_open is not None and not label.doubtful]):
        return sample, None
    # The reader will be given the finder's boxes, so it learns from those where there are any.
    found = score_map.detections(scale.LIKELY).boxes.tolist()
    box_of = dict(zip(match(found, stated, holds_centre), found, strict=True))
    finds = Detections(np.array([box_of.get(label, label.box) for label in stated]), np.ones(len(stated)))
    return sample, ReaderSample(stated, analyser.reader.read(grey, finds, typical_px))
