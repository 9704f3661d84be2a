"""Examples from labelled photographs."""

from collections import defaultdict
from collections.abc import Iterable

import cv2
import numpy as np

from agent.teaching.labels import LabelledFrame
from agent.training.examples import Examples, Field, cut_examples, join
from agent.vision.images import read_image

LONGEST_PX = 60  # larger stomata are shrunk to this: the networks see no finer


def real_sources(frames: Iterable[LabelledFrame]) -> list[Examples]:
    """One `Examples` for each folder."""
    sources = defaultdict(list)
    for frame in frames:
        lengths = [max(np.subtract(label.box[2:], label.box[:2])) for label in frame.labels if not label.doubtful]
        zoom = min(1.0, LONGEST_PX / float(np.median(lengths))) if lengths else 1.0
        sources[frame.path.parent].append(frame_examples(frame, zoom, cv2.INTER_AREA))
    return [join(parts) for parts in sources.values()]


def frame_examples(frame: LabelledFrame, zoom: float, interpolation: int = cv2.INTER_LINEAR) -> Examples:
    picture = read_image(frame.path)
    labelled: np.ndarray = np.full(picture.shape[:2], 255 * frame.exhaustive, np.uint8)
    rows = []
    for label in frame.labels:
        left, top, right, bottom = label.box
        if label.doubtful:
            cv2.rectangle(labelled, (int(left), int(top)), (int(right), int(bottom)), 0, cv2.FILLED)
        else:
            ellipse = (left + right) / 2, (top + bottom) / 2, 0, right - left, bottom - top
            rows.append(
                [*ellipse, label.grade and label.grade.code, None, label.is_open, label.aperture_um, *[None] * 4]
            )
    stomata = np.array(rows, np.float32).reshape(-1, len(Field))
    stomata[:, [Field.X, Field.Y, Field.LENGTH, Field.WIDTH]] *= zoom
    picture, labelled = (
        cv2.resize(a, None, fx=zoom, fy=zoom, interpolation=interpolation) for a in (picture, labelled)
    )
    return cut_examples(picture, labelled, stomata)
