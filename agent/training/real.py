"""Examples from labelled photographs."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from agent.errors import StomataError
from agent.images import read_image
from agent.labelled import LabelledFrame, holds_centre, match, read_folder, read_labels
from agent.training.examples import Examples, Field, cut_examples, join

LONGEST_PX = 60  # larger stomata are shrunk to this: the networks see no finer


def real_sources(folder: Path, extra_labels: Path | None = None) -> list[Examples]:
    """One `Examples` for each folder of labelled pictures. `extra_labels` replace the boxes of their frames."""
    frames = {frame.path: frame for frame in read_folder(folder)}
    if extra_labels:
        frames |= {new.path: _with_states(new, frames.get(new.path)) for new in read_labels(extra_labels, folder)}
    if not any(frame.labels for frame in frames.values()):
        raise StomataError(f"{folder}: its labels hold no boxes")
    sources = defaultdict(list)
    for frame in frames.values():
        sources[frame.path.parent].append(_examples(frame))
    return [join(parts) for parts in sources.values()]


def _with_states(new: LabelledFrame, old: LabelledFrame | None) -> LabelledFrame:
    """Each new box keeps what was known of the old one that holds its centre."""
    pairs = match([label.box for label in new.labels], old.labels if old else (), holds_centre)
    labels = (
        label if known is None else replace(known, box=label.box)
        for label, known in zip(new.labels, pairs, strict=True)
    )
    return replace(new, labels=tuple(labels))


def _examples(frame: LabelledFrame) -> Examples:
    picture = read_image(frame.path)
    labelled: np.ndarray = np.full(picture.shape[:2], 255 * frame.exhaustive, np.uint8)
    rows = []
    for label in frame.labels:
        left, top, right, bottom = label.box
        if label.doubtful:
            cv2.rectangle(labelled, (int(left), int(top)), (int(right), int(bottom)), 0, cv2.FILLED)
        else:
            ellipse = (left + right) / 2, (top + bottom) / 2, 0, right - left, bottom - top
            rows.append([*ellipse, None, label.is_open, label.aperture_um, None])
    stomata = np.array(rows, np.float32).reshape(-1, len(Field))
    lengths = stomata[:, [Field.LENGTH, Field.WIDTH]].max(1)
    zoom = min(1.0, LONGEST_PX / float(np.median(lengths))) if rows else 1.0
    stomata[:, [Field.X, Field.Y, Field.LENGTH, Field.WIDTH]] *= zoom
    picture, labelled = (
        cv2.resize(a, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) for a in (picture, labelled)
    )
    return cut_examples(picture, labelled, stomata)
