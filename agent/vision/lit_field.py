"""Stomata for each unit of area."""

import cv2
import numpy as np

STEP = 8  # pixels between the points at which the field is sampled
UNLIT = 0.15  # of the brightest patch
TOUCHING_PX = 4


def density(grey: np.ndarray, boxes: np.ndarray) -> float | None:
    """For each square pixel of the lit field. A stoma that the edge cuts counts only if its centre is inside."""
    field, size = _lit_field(grey), np.array(grey.shape[::-1])
    if not len(boxes) or not field.any():
        return None
    starts, ends = boxes[:, :2].clip(0), np.minimum(boxes[:, 2:], size)
    cut = (starts < TOUCHING_PX) | (ends > size - TOUCHING_PX)
    usual = np.quantile(ends - starts, 0.5, axis=0, method="higher")
    slivers = (cut & (ends - starts < usual / 2)).any(1)
    columns, rows = np.minimum((starts + ends) // (2 * STEP), np.array(field.shape[::-1]) - 1).astype(int).T
    return float((field[rows, columns] & ~slivers).sum() / (field.mean() * grey.size))


def _lit_field(grey: np.ndarray) -> np.ndarray:
    """It leaves out an eyepiece's surround and black borders, but not dark tissue within the field."""
    sample = np.ascontiguousarray(grey[STEP // 2 :: STEP, STEP // 2 :: STEP])
    field = np.zeros_like(sample)
    if sample.size:
        lit = cv2.medianBlur(sample, 3) >= UNLIT * cv2.resize(sample, (20, 20), interpolation=cv2.INTER_AREA).max()
        outlines = cv2.findContours(lit.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        largest = max(map(cv2.contourArea, outlines), default=0)
        if parts := [outline for outline in outlines if cv2.contourArea(outline) >= largest / 20]:
            cv2.fillConvexPoly(field, cv2.convexHull(np.vstack(parts)), 1)
    return field > 0
