"""Tells sound frames from those that lost a packet on the USB bus, which decode with no error and look sharp."""

from collections.abc import Iterable

import cv2
import numpy as np

from agent.vision.images import resize
from agent.vision.quality import sharpness, to_grey

SKETCH_PX = 160  # across
FILLER, FILLED = 128, np.s_[-4:, -32:]  # the grey that a JPEG decoder paints with when its data runs out
FARTHEST = 0.2  # of the frame; a leaf sways between two frames
BAND_ROWS = 3
NOISE, CONTRAST_SHARE = 2.0, 0.6  # how far two sound frames may differ: in grey levels, and against their own detail


def cut_short(frame: np.ndarray) -> bool:
    return bool((frame[FILLED] == FILLER).all())


def sharpest_sound(frames: Iterable[np.ndarray], wanted: int) -> np.ndarray | None:
    """Takes `wanted` frames, or more until two agree. Only one that agrees with another can be chosen."""
    sketches: list[np.ndarray] = []
    best, best_sharpness, unconfirmed = None, -1.0, None
    for frame in frames:
        sketch = _sketch(frame)
        witness = next((earlier for earlier in sketches[::-1] if _agree(earlier, sketch)), None)
        if witness is not None:
            for sound in (frame, unconfirmed if witness is sketches[-1] else None):
                if sound is not None and (measured := sharpness(sound)) > best_sharpness:
                    best, best_sharpness = sound, measured
        unconfirmed = frame if witness is None else None
        sketches.append(sketch)
        if best is not None and len(sketches) >= wanted:
            break
    return best


def _sketch(frame: np.ndarray) -> np.ndarray:
    height, width = frame.shape[:2]
    columns = min(SKETCH_PX, width // 4)
    small = to_grey(resize(frame, columns, max(8, height * columns // width)))
    return cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1)


def _agree(first: np.ndarray, second: np.ndarray) -> bool:
    """Movement shifts a whole frame, while damage shifts or tints it from some row on."""
    if first.shape != second.shape:
        return False
    details = [sketch - cv2.GaussianBlur(sketch, (0, 0), 4) for sketch in (first, second)]
    allowed = NOISE + CONTRAST_SHARE * min(np.abs(detail).mean() for detail in details)
    shift, _ = cv2.phaseCorrelate(details[0], details[1], cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F))
    near = all(abs(moved) <= FARTHEST * side for moved, side in zip(shift, first.shape[::-1], strict=True))
    return any(_worst_band(first, second, *moved) <= allowed for moved in [(0.0, 0.0), shift][: 1 + near])


def _worst_band(first: np.ndarray, second: np.ndarray, across: float, down: float) -> float:
    """The mean difference in the rows that differ most, where both show the same part of the leaf."""
    rows, columns = first.shape
    moved = cv2.warpAffine(first, np.array([[1, 0, across], [0, 1, down]]), (columns, rows))
    top, left = (int(np.ceil(max(0, shift))) for shift in (down, across))
    bottom, right = (int(side + min(0, shift)) for side, shift in ((rows, down), (columns, across)))
    difference = (second - moved)[top:bottom, left:right]
    by_row = np.abs(difference - np.median(difference)).mean(1)  # the light may flicker
    return float(np.convolve(by_row, np.ones(BAND_ROWS) / BAND_ROWS, "valid").max())
