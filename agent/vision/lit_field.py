"""The part of a frame that shows the leaf: not an eyepiece's surround, and not a black border."""

import cv2
import numpy as np

STEP = 8  # pixels between the points at which the field is sampled
BLACK = 0.15  # of the brightest patch
TOUCHING_PX = 4


class LitField:
    def __init__(self, grey: np.ndarray) -> None:
        self._grey = grey
        cells = [max(1, side // STEP) for side in grey.shape[::-1]]
        self._sample = sample = cv2.medianBlur(cv2.resize(grey, cells, interpolation=cv2.INTER_NEAREST_EXACT), 3)
        black = sample < BLACK * cv2.resize(sample, (20, 20), interpolation=cv2.INTER_AREA).max()
        self._lit = np.ones_like(black)
        if black.any() and not _hull(~black, 1).all():
            # An eyepiece's barrel reflects some light, in rings and patches that are dim, thin or apart.
            self._lit = _hull(sample >= np.quantile(sample[~black], 0.5) / 2, max(1, min(sample.shape) // 12))
        self._surround = cv2.dilate((black & ~self._lit).astype(np.uint8), np.ones((3, 3)))

    def without_surround(self) -> np.ndarray:
        """The frame with plain grey for black, whose edge would outshine the stomata beside it."""
        if not self._surround.any() or not self._lit.any():
            return self._grey
        surround = cv2.resize(self._surround, self._grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
        return np.where(surround, np.uint8(self._sample[self._lit].mean()), self._grey)

    def whole(self, boxes: np.ndarray, typical_px: float) -> np.ndarray:
        """A box has been cut if it touches the frame's edge or the surround, and is short that way."""
        starts, ends = self._clipped(boxes)
        touching = np.minimum(starts, self._grey.shape[::-1] - ends) < 3 + 0.04 * typical_px
        for axis, along in enumerate(np.eye(2, dtype=bool)):
            for side in starts, ends:
                touching[:, axis] |= _at(self._surround, np.where(along, side, (starts + ends) / 2))
        return ~(touching & (ends - starts < 0.85 * typical_px)).any(1)

    def density(self, boxes: np.ndarray) -> float | None:
        """Stomata for each square pixel. One that the edge cuts counts only if its centre is inside."""
        if not len(boxes) or not self._lit.any():
            return None
        starts, ends = self._clipped(boxes)
        cut = (starts < TOUCHING_PX) | (ends > np.array(self._grey.shape[::-1]) - TOUCHING_PX)
        usual = np.quantile(ends - starts, 0.5, axis=0, method="higher")
        slivers = (cut & (ends - starts < usual / 2)).any(1)
        return float((_at(self._lit, (starts + ends) / 2) & ~slivers).sum() / (self._lit.mean() * self._grey.size))

    def _clipped(self, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return boxes[:, :2].clip(0), np.minimum(boxes[:, 2:], self._grey.shape[::-1])


def _at(mask: np.ndarray, points: np.ndarray) -> np.ndarray:
    columns, rows = (points // STEP).clip(0, np.array(mask.shape[::-1]) - 1).astype(int).T
    return np.asarray(mask[rows, columns], bool)


def _hull(bright: np.ndarray, thinnest: int) -> np.ndarray:
    """Round the large parts, so that dark tissue and veins within the field belong to it."""
    outlines = cv2.findContours(bright.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    filled = cv2.drawContours(np.zeros(bright.shape, np.uint8), outlines, -1, 1, cv2.FILLED)
    thick = cv2.morphologyEx(filled, cv2.MORPH_OPEN, np.ones((thinnest | 1,) * 2), borderValue=(0,))
    outlines = cv2.findContours(thick, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    hull, largest = np.zeros_like(thick), max(map(cv2.contourArea, outlines), default=0)
    if parts := [outline for outline in outlines if cv2.contourArea(outline) >= largest / 4]:
        cv2.fillConvexPoly(hull, cv2.convexHull(np.vstack(parts)), 1)
    return hull > 0
