"""Pairs detections with their labels, and scores their agreement."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from agent.core.analysis import Box
from agent.teaching.labels import Label


def match(boxes: Iterable[Box], labels: Sequence[Label], accepts: Callable[[Box, Box], bool]) -> list[Label | None]:
    """Gives each box in turn the free label that it overlaps most, of those that it touches and `accepts`."""
    free, pairs = sorted(labels, key=_left), []
    widest = max((label.box[2] - label.box[0] for label in labels), default=0)
    for box in boxes:
        near = free[bisect_left(free, box[0] - widest, key=_left) : bisect_right(free, box[2], key=_left)]
        best = max((label for label in near if accepts(box, label.box)), key=lambda a: iou(box, a.box), default=None)
        if best:
            del free[free.index(best, bisect_left(free, best.box[0], key=_left))]
        pairs.append(best)
    return pairs


def _left(label: Label) -> float:
    return label.box[0]


def iou(a: Box, b: Box) -> float:
    shared = max(0.0, min(a[2], b[2]) - max(a[0], b[0])) * max(0.0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared and shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def holds_centre(found: Box, labelled: Box) -> bool:
    """Whether both mark the same stoma, however loosely either was drawn."""
    x, y = (found[0] + found[2]) / 2, (found[1] + found[3]) / 2
    if not (labelled[0] <= x <= labelled[2] and labelled[1] <= y <= labelled[3]):
        return False
    lengths = [max(box[2] - box[0], box[3] - box[1]) for box in (found, labelled)]
    return max(lengths) <= 3 * min(lengths)


def balanced_accuracy(verdicts: Sequence[tuple[bool, bool]]) -> float | None:
    """From (said open, labelled open): the mean of the share right among the open and among the closed."""
    sides = [[said == true for said, true in verdicts if true == side] for side in (False, True)]
    return fmean(map(fmean, sides)) if all(sides) else None
