"""Teaches both networks, and keeps only what does better on frames that it did not learn from."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import NamedTuple

import numpy as np

from agent.core.errors import StomataError
from agent.teaching import fit_finder, fit_reader
from agent.teaching.evidence import doubt_of_finding, doubt_of_reading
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


class _Trial(NamedTuple):
    correction: Correction | None  # what should be in force
    comparison: Comparison
    stand_ins: list[Correction | None]  # for each sample, that correction as it is when learnt without the sample


def teach(analyser: Analyser, frames: Sequence[LabelledFrame]) -> Outcome:
    """Each correction is learnt afresh from the untaught model, and must then beat the one in force."""
    untaught = analyser.taught(None)
    finds, pores, unreadable = [], {}, []
    for frame in frames:
        try:
            picture = read_image(frame.path)
        except StomataError:
            unreadable.append(frame.path)
            continue
        find, pore = _samples(untaught, frame, picture)
        finds.append(find)
        if pore:
            pores[frame.path] = pore
    finder = _cross_validate(fit_finder, finds, analyser.finder.correction, _doubt_of_finder)
    reader = _cross_validate(fit_reader, list(pores.values()), analyser.reader.correction, _doubt_of_reader)
    # An empty lesson displaces a bad one, or one of another base model.
    needed = (
        finder.correction or reader.correction or analyser.model_hash != analyser.base_hash or analyser.stale_lesson
    )
    lesson = Lesson(untaught.base_hash, finder.correction, reader.correction).to_bytes() if needed else None
    return Outcome(
        lesson,
        untaught.taught(lesson).model_hash,
        finder.comparison,
        reader.comparison,
        fit_reader.count_states(list(pores.values())),
        {
            path: pores[path].verdicts(stand_in, with_widths=False)
            for path, stand_in in zip(pores, reader.stand_ins, strict=True)
        },
        analyser.model_hash if reader.correction and not reader.comparison.kept else None,
        unreadable,
    )


def _cross_validate(
    subject: ModuleType, samples: Sequence[object], earlier: Correction | None, doubt_of: Callable[[list], str | None]
) -> _Trial:
    """Cross-validates in blocks of neighbouring frames, since neighbours often show the same stomata."""

    def accuracy_of(correction: Correction | None) -> float:
        return subject.accuracy([(sample, correction) for sample in samples])

    def not_kept(correction: Correction | None, before: float | None, after: float | None, note: str) -> _Trial:
        return _Trial(correction, Comparison(before, after, False, note), [correction] * len(samples))

    if note := subject.shortfall(samples):
        return not_kept(earlier, None, None, note + " The earlier teaching stays." * bool(earlier))
    stand_ins = []
    for held_out in np.array_split(range(len(samples)), min(FOLDS, len(samples))):
        stand_ins += [subject.learn([sample for n, sample in enumerate(samples) if n not in held_out])] * len(held_out)
    attempts = list(zip(samples, stand_ins, strict=True))
    before, after = accuracy_of(None), subject.accuracy(attempts)
    doubt = doubt_of(attempts) if after >= before + WORTHWHILE else "No better than the untaught model."
    fresh = None if doubt else subject.learn(samples)
    # The earlier one has seen many of these frames, so against a held-out figure it would nearly always win.
    if earlier and accuracy_of(earlier) >= accuracy_of(fresh):
        return not_kept(earlier, before, after, "The earlier teaching does as well, and stays.")
    if doubt:
        return not_kept(None, before, after, doubt + " The earlier teaching is worse, and goes." * bool(earlier))
    return _Trial(fresh, Comparison(before, after, True, "Better on frames that it did not learn from."), stand_ins)


def _doubt_of_finder(attempts: list[tuple[FinderSample, Correction]]) -> str | None:
    before = [sample.tally(None) for sample, _ in attempts]
    return doubt_of_finding(before, [sample.tally(correction) for sample, correction in attempts])


def _doubt_of_reader(attempts: list[tuple[ReaderSample, Correction]]) -> str | None:
    before = [verdict for sample, _ in attempts for verdict in sample.verdicts(None)]
    return doubt_of_reading(before, [verdict for sample, fix in attempts for verdict in sample.verdicts(fix)])


def _samples(analyser: Analyser, frame: LabelledFrame, picture: np.ndarray) -> tuple[FinderSample, ReaderSample | None]:
    grey = quality.to_grey(picture)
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
    return sample, ReaderSample(stated, analyser.reader.read(picture, finds.centres, finds.lengths, typical_px))
