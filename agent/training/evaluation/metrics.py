"""The figures of `stomata evaluate`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from agent.core.analysis import OPEN_STATES, Box, State, Stoma
from agent.teaching.labels import TWO_STATES, Label, LabelledFrame, states_of
from agent.teaching.matching import balanced_accuracy, holds_centre, iou, match

Pair = tuple[Stoma, Label | None]
FEWEST_FOR_RATIO = 10


@dataclass(frozen=True)
class Curve:
    """What keeping only the finds of each score or more would give."""

    scores: np.ndarray
    precision: np.ndarray
    recall: np.ndarray

    @property
    def average_precision(self) -> float:
        """As COCO defines it: the best precision at or beyond 101 recalls."""
        best = np.append(np.maximum.accumulate(self.precision[::-1])[::-1], 0)
        return float(best[np.searchsorted(self.recall, np.linspace(0, 1, 101))].mean())


@dataclass(frozen=True)
class Evaluation:
    """`results` holds each frame with all of its finds, best first; those under `min_score` count only in curves."""

    results: Sequence[tuple[LabelledFrame, Sequence[Stoma]]]
    min_score: float

    def figures(self) -> dict[str, float | None]:
        """None where the labels cannot tell: precision needs every stoma boxed, and accuracy needs states."""
        pairs = [pair for frame in self._kept for pair in frame]
        labelled, hits = sum(map(_count, self._frames)), sum(label is not None for _, label in pairs)
        figures = {"recall": hits / labelled if labelled else None}
        figures |= dict.fromkeys(["precision", "f1", "map50", "map50_95", "state_map50", "count_error"])
        if self.exhaustive and labelled:
            precisions = [self.curve(_overlapping(limit / 100)).average_precision for limit in range(50, 100, 5)]
            counts = zip(map(len, self._kept), map(_count, self._frames), strict=True)
            figures |= {
                "precision": hits / len(pairs) if pairs else None,
                "f1": 2 * hits / (labelled + len(pairs)),
                "map50": precisions[0],
                "map50_95": fmean(precisions),
                "state_map50": self._state_map50(),
                "count_error": fmean(abs(found - true) / max(1, true) for found, true in counts),
            }
        graded = [_verdicts(frame) for frame in self._kept]
        errors = [abs(fmean(said - true for said, true in frame)) for frame in graded if len(frame) >= FEWEST_FOR_RATIO]
        accuracy = balanced_accuracy(_verdicts(pairs))
        return figures | {"state_accuracy": accuracy, "ratio_error": fmean(errors) if errors else None}

    @property
    def exhaustive(self) -> bool:
        return all(frame.exhaustive for frame in self._frames)

    def curve(self, accepts: Callable[[Box, Box], bool] = holds_centre) -> Curve:
        pairs = [pair for frame, stomata in self.results for pair in _pairs(stomata, frame, accepts)]
        pairs.sort(key=lambda pair: -pair[0].score)
        hits = np.cumsum([label is not None for _, label in pairs])
        scores = np.array([stoma.score for stoma, _ in pairs])
        return Curve(scores, hits / np.arange(1, len(hits) + 1), hits / max(1, sum(map(_count, self._frames))))

    def confusion(self) -> Counter[tuple[str, str]]:
        """Counts by (label, verdict), with "none" for a miss or a false find."""
        names = {True: "open", False: "closed", None: "no state"}
        table: Counter[tuple[str, str]] = Counter()
        for frame, pairs in zip(self._frames, self._kept, strict=True):
            table.update((names[label.is_open], "none") for label in frame.labels if not label.doubtful)
            for stoma, label in pairs:
                verdict = "open" if stoma.state in OPEN_STATES else stoma.state.value
                if label:
                    table[names[label.is_open], verdict] += 1
                    table[names[label.is_open], "none"] -= 1
                elif frame.exhaustive:
                    table["none", verdict] += 1
        return table

    def _state_map50(self) -> float | None:
        """The papers' mAP50, for which a find must also have the right state. Labels with none count neither way."""
        states = states_of(self._frames)
        if not states:
            return None
        if any(stoma.state is State.OPEN for _, stomata in self.results for stoma in stomata):
            states = TWO_STATES
        precisions = []
        for state in states:
            alike = OPEN_STATES if state is State.OPEN else (state,)
            results = [
                (_only(alike, frame), [stoma for stoma in stomata if stoma.state in alike])
                for frame, stomata in self.results
            ]
            if any(_count(frame) for frame, _ in results):
                precisions.append(replace(self, results=results).curve(_overlapping(0.5)).average_precision)
        return fmean(precisions)

    @property
    def _frames(self) -> list[LabelledFrame]:
        return [frame for frame, _ in self.results]

    @cached_property
    def _kept(self) -> list[list[Pair]]:
        return [
            _pairs([stoma for stoma in stomata if stoma.score >= self.min_score], frame, holds_centre)
            for frame, stomata in self.results
        ]


def _count(frame: LabelledFrame) -> int:
    return sum(not label.doubtful for label in frame.labels)


def _only(states: Sequence[State], frame: LabelledFrame) -> LabelledFrame:
    labels = (label for label in frame.labels if label.state in (*states, None))
    return replace(frame, labels=tuple(label if label.state else Label(label.box, "doubtful") for label in labels))


def _overlapping(limit: float) -> Callable[[Box, Box], bool]:
    return lambda found, labelled: iou(found, labelled) >= limit


def _pairs(stomata: Sequence[Stoma], frame: LabelledFrame, accepts: Callable[[Box, Box], bool]) -> list[Pair]:
    labels = match([stoma.box for stoma in stomata], frame.labels, accepts)
    return [(stoma, label) for stoma, label in zip(stomata, labels, strict=True) if not (label and label.doubtful)]


def _verdicts(pairs: Sequence[Pair]) -> list[tuple[bool, bool]]:
    return [
        (stoma.state in OPEN_STATES, label.is_open)
        for stoma, label in pairs
        if label and label.is_open is not None and stoma.state is not State.UNREADABLE
    ]
