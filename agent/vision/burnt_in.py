"""Finds the dates and captions that cameras burn into their pictures, since a zero looks much like a stoma."""

from collections.abc import Iterator

import cv2
import numpy as np

MARGIN = 0.2  # of the frame's height; captions stand near the top or the bottom
WHITE, BLACK = 240, 15
SHORTEST_PX, FEWEST_LETTERS = 9, 5


def in_captions(grey: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Which of these points, given as complex numbers, lie on a line of pure white or black letters."""
    inside, band = np.zeros(len(points), bool), int(MARGIN * len(grey))
    for start in (0, len(grey) - band) if band > SHORTEST_PX else ():
        strip = grey[start : start + band]
        for ink in strip >= WHITE, strip <= BLACK:
            for left, top, right, bottom in _lines(ink) if ink.sum() > FEWEST_LETTERS * SHORTEST_PX else ():
                x, y = points.real, points.imag - start
                inside |= (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
    return inside


def _lines(ink: np.ndarray) -> Iterator[tuple[float, float, float, float]]:
    """Letters stand close together with their tops and their feet in line, as glints on a leaf do not."""
    outlines = cv2.findContours(ink.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    left, top, width, height = np.array(list(map(cv2.boundingRect, outlines))).T
    letters = (height >= SHORTEST_PX) & (width <= 1.3 * height)
    left, top, right, height = (column[letters] for column in (left, top, left + width, height))
    for level, size in set(zip(top.tolist(), height.tolist(), strict=True)):
        alike = np.flatnonzero(np.maximum(abs(top - level), abs(height - size)) <= 1 + 0.05 * size)
        alike = alike[np.argsort(left[alike])]
        for word in np.split(alike, np.flatnonzero(left[alike][1:] - right[alike][:-1] > 2 * size) + 1):
            if len(word) >= FEWEST_LETTERS:
                yield left[word[0]] - size, level - 0.2 * size, right[word[-1]] + size, level + 1.2 * size
