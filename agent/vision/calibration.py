"""Reads a stage micrometer."""

import cv2
import numpy as np

from agent.core.pore import Point
from agent.vision.quality import to_grey

FEWEST_TICKS = 12  # the files of a grass leaf can keep in step for ten
BAND_PX = 10
_THREE_BANDS = np.ones((3, 1))


def micrometer_ticks(frame: np.ndarray) -> list[Point]:
    """Where the finest ticks lie, at any angle, evenly spaced. There are none unless the frame shows them clearly."""
    grey = to_grey(frame).astype(np.float32)
    detail = grey - cv2.blur(grey, (101, 101))
    if np.mean(detail**3) < 0:  # from here on, ticks are brighter than their ground
        grey, detail = -grey, -detail
    side = int(np.hypot(*grey.shape))
    turn = cv2.getRotationMatrix2D((grey.shape[1] / 2, grey.shape[0] / 2), _heading(detail), 1)
    turn[:, 2] += (side - np.array(grey.shape[::-1])) / 2

    def in_bands(picture: np.ndarray, border: int) -> np.ndarray:
        turned = cv2.warpAffine(picture, turn, (side, side), borderMode=border)
        return cv2.resize(turned, (side, max(1, side // BAND_PX)), interpolation=cv2.INTER_AREA)

    bands = in_bands(detail, cv2.BORDER_CONSTANT)
    # A tick crosses at least three bands, which a wavy cell wall does not.
    band, ticks = max(enumerate(map(_even_ticks, cv2.erode(bands, _THREE_BANDS))), key=lambda row: len(row[1]))
    if len(ticks) < FEWEST_TICKS or _hides_finer_ticks(in_bands(grey, cv2.BORDER_REPLICATE), band, ticks):
        return []
    numbers = np.arange(len(ticks))
    along = np.polyval(np.polyfit(numbers, ticks - 0.5, 1), numbers)
    places = np.column_stack([along, np.full(len(ticks), (band + 0.5) * side / len(bands)), np.ones(len(ticks))])
    return [(round(x, 2), round(y, 2)) for x, y in (places @ cv2.invertAffineTransform(turn).T).tolist()]


def _hides_finer_ticks(bands: np.ndarray, band: int, ticks: np.ndarray) -> bool:
    """Out of focus, the fine ticks run together into a bar, and only every fifth or tenth stands out from it."""
    reach = max(2, round(float(ticks[1] - ticks[0]) / BAND_PX))
    between = np.median(bands[:, ((ticks[1:] + ticks[:-1]) / 2).astype(int)], axis=1, keepdims=True)
    contrast = np.median(bands[band, ticks.astype(int)]) - between[band, 0]
    bars = cv2.morphologyEx(between, cv2.MORPH_TOPHAT, np.ones((6 * reach + 1, 1)))
    nearby = cv2.erode(bars, _THREE_BANDS)[max(0, band - 2 * reach) : band + 2 * reach + 1]
    return bool(nearby.max() > contrast / 2)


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
