"""Measures of a whole frame that need no model."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from agent.core.analysis import Status

DARK_BELOW = 22  # grey level of the brightest twentieth, so that an eyepiece's black surround does not count
BLOWN_SHARE = 0.4
STRIP_PIXELS = 100_000  # a strip's colours stay in the cache, which is several times quicker on a large frame


def to_grey(frame: np.ndarray) -> np.ndarray:
    """The plain mean of the colours: a leaf's surface shows best in the blue that luma nearly drops."""
    if frame.ndim == 2:
        return frame
    grey, rows = np.empty(frame.shape[:2], np.uint8), 1 + STRIP_PIXELS // frame.shape[1]
    for top in range(0, len(frame), rows):
        blue, green, red = cv2.split(frame[top : top + rows])
        cv2.addWeighted(cv2.addWeighted(blue, 0.5, red, 0.5, 0), 2 / 3, green, 1 / 3, 0, grey[top : top + rows])
    return grey


def exposure_fault(frame: np.ndarray) -> Status | None:
    sample = to_grey(frame[::8, ::8])
    if np.mean(sample >= DARK_BELOW) < 0.05:
        return Status.DARK
    if np.mean(sample >= 250) > BLOWN_SHARE:
        return Status.OVEREXPOSED
    return None


def out_of_focus(grey: np.ndarray) -> bool:
    """Whether there are broad shapes with no detail. It tells a leaf too blurred to show stomata from none at all."""
    fine, broad = (
        cv2.Laplacian(
            cv2.resize(grey, [max(1, side // n) for side in grey.shape[::-1]], None, 0, 0, cv2.INTER_AREA), cv2.CV_32F
        ).std()
        for n in (3, 24)
    )
    return bool(broad > max(4, 4 * fine))


def brightness(grey: np.ndarray) -> float:
    return float(grey[::8, ::8].mean()) / 255


def sharpness(frame: np.ndarray, without: ArrayLike = ()) -> float:
    """Fine detail over brightness, in per cent. Halving the frame first keeps most sensor noise out of it.

    Leave `without` the stomata's boxes to tell fog from closure, since open pores add detail of their own.
    """
    grey = to_grey(frame)
    half = cv2.resize(grey, (max(1, grey.shape[1] // 2), max(1, grey.shape[0] // 2)))
    mask = np.ones_like(half)
    for left, top, right, bottom in (np.maximum(0, without) // 2).astype(int).tolist():
        mask[top:bottom, left:right] = 0
    detail = cv2.norm(cv2.Laplacian(half, cv2.CV_16S), cv2.NORM_L2, mask) / max(1, cv2.countNonZero(mask)) ** 0.5
    return 100 * detail / max(1.0, cv2.mean(half, mask)[0])
