"""Reads a stage micrometer."""

import cv2
import numpy as np

from agent.vision.quality import to_grey

FEWEST_TICKS = 8
BAND_PX = 10


def micrometer_pitch(frame: np.ndarray) -> float | None:
    """Pixels between neighbouring ticks, at any angle, or None unless the frame shows an even row of them."""
    grey = to_grey(frame).astype(np.float32)
    grey -= cv2.blur(grey, (101, 101))
    side = int(np.hypot(*grey.shape))
    turn = cv2.getRotationMatrix2D((grey.shape[1] / 2, grey.shape[0] / 2), _heading(grey), 1)
    turn[:, 2] += (side - np.array(grey.shape[::-1])) / 2
    bands = cv2.resize(
        cv2.warpAffine(grey, turn, (side, side)), (side, max(1, side // BAND_PX)), interpolation=cv2.INTER_AREA
    )
    # A tick crosses at least three bands, which a wavy cell wall does not.
    profiles = [cv2.erode(polarity * bands, np.ones((3, 1))) for polarity in (1, -1)]
    rows = [_even_ticks(profile) for profile in np.vstack(profiles)]
    ticks = max(rows, key=len)
    return float(np.polyfit(np.arange(len(ticks)), ticks, 1)[0]) if len(ticks) >= FEWEST_TICKS else None


def _heading(grey: np.ndarray) -> float:
    """The direction, in degrees, across which most edges lie."""
    smooth = cv2.GaussianBlur(grey, (0, 0), 1)
    dx, dy = cv2.Scharr(smooth, -1, 1, 0), cv2.Scharr(smooth, -1, 0, 1)
    return float(np.degrees(np.arctan2(2 * np.mean(dx * dy), np.mean(dx * dx - dy * dy))) / 2)


def _even_ticks(profile: np.ndarray) -> np.ndarray:
    """The centres of the longest run of evenly spaced peaks."""
    edges = np.flatnonzero(np.diff(profile > max(4, 0.4 * np.percentile(profile, 99.5)), prepend=False, append=False))
    centres = (edges[::2] + edges[1::2]) / 2
    if len(centres) < FEWEST_TICKS:
        return centres[:0]
    gaps = np.diff(centres)
    uneven = np.abs(gaps - np.median(gaps)) > max(1, 0.04 * np.median(gaps))
    run = max(np.split(centres, np.flatnonzero(uneven) + 1), key=len)
    return run if len(run) > len(centres) / 2 else run[:0]  # noise has many peaks, and a few in step by chance
