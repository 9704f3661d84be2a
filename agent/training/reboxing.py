"""Replaces loose boxes with better ones."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from agent.teaching.label_import import read_labels
from agent.teaching.labels import LabelledFrame
from agent.teaching.matching import holds_centre, match


def rebox(frames: Iterable[LabelledFrame], coco: Path, folder: Path) -> list[LabelledFrame]:
    """The frames of the COCO file, whose pictures are in `folder`, take the place of their namesakes."""
    known = {frame.path: frame for frame in frames}
    return list(
        (known | {new.path: _with_states(new, known.get(new.path)) for new in read_labels(coco, folder)}).values()
    )


def _with_states(new: LabelledFrame, old: LabelledFrame | None) -> LabelledFrame:
    """Each new box keeps what was known of the old one that holds its centre."""
    pairs = match([label.box for label in new.labels], old.labels if old else (), holds_centre)
    labels = (
        label if known is None else replace(known, box=label.box)
        for label, known in zip(new.labels, pairs, strict=True)
    )
    return replace(new, labels=tuple(labels))
