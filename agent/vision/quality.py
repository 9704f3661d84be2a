"""Measures of a whole frame that need no model."""

import cv2
import numpy as np

from agent.findings import Status

DARK_BELOW = 16  # grey level of the brightest twentieth, so that an eyepiece's black surround does not count
BLOWN_SHARE = 0.4


def to_grey(frame: np.ndarray) -> np.ndarray:
    """The plain mean of the colours: a leaf's surface shows best in the blue that luma nearly drops."""
    return cv2.transform(frame, np.full((1, 3), 1 / 3)) if frame.ndim == 3 else frame


def exposure_fault(grey: np.ndarray) -> Status | None:
    sample = grey[::8, ::8]
    if np.mean(sample >= DARK_BELOW) < 0.05:
        return Status.DARK
    if np.mean(sample >= 250) > BLOWN_SHARE:
        return Status.OVEREXPOSED
    return None


def brightness(grey: np.ndarray) -> float:
    return float(grey[::8, ::8].mean()) / 255


def sharpness(frame: np.ndarray) -> float:
    """Fine detail over brightness, in per cent. Halving the frame first keeps most sensor noise out of it."""
    grey = to_grey(frame)
    half = cv2.resize(grey, (max(1, grey.shape[1] // 2), max(1, grey.shape[0] // 2)))
    detail = cv2.norm(cv2.Laplacian(half, cv2.CV_16S), cv2.NORM_L2) / half.size**0.5
    return 100 * detail / max(1.0, cv2.mean(half)[0])
