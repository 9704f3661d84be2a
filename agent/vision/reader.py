"""Grades each stoma from its own crop of the full-resolution frame."""

from bisect import bisect_right
from dataclasses import dataclass

import cv2
import numpy as np

from agent.core.analysis import State
from agent.vision.finder import Detections
from agent.vision.geometry import CROP_PX, CROP_SPAN, FULLY_OPEN, MODERATELY_OPEN, SLIGHTLY_OPEN
from agent.vision.lesson import Correction
from agent.vision.sessions import InputRange, Network

BATCH = 64
CLOSE_CALL = 0.04
INPUT = InputRange("crops", *((count, 1, CROP_PX, CROP_PX) for count in (1, BATCH // 2, BATCH)))


@dataclass(frozen=True)
class Pores:
    signed_openness: np.ndarray  # below zero where a pore is surely shut
    blur: np.ndarray  # in stoma lengths; noise and dirt count as blur too
    features: np.ndarray

    @property
    def openness(self) -> np.ndarray:
        """With a soft floor at zero, which keeps shut pores in order."""
        return np.minimum(1, 0.02 * np.logaddexp(0, self.signed_openness / 0.02))


class Reader:
    def __init__(self, network: Network, correction: Correction | None = None) -> None:
        self._network, self.correction = network, correction

    def read(self, grey: np.ndarray, finds: Detections, typical_px: float) -> Pores:
        spans = CROP_SPAN * np.sqrt(finds.lengths * typical_px)  # steadier than each box's own length
        crops = np.array([crop(grey, *place) for place in np.column_stack([finds.centres, spans]).tolist()])
        outputs = self._look(crops)
        close_calls = np.abs(outputs[0] - SLIGHTLY_OPEN) < CLOSE_CALL
        if close_calls.any():  # these get a second look, in a mirror
            for first, second in zip(outputs, self._look(crops[close_calls, ::-1, ::-1].swapaxes(1, 2)), strict=True):
                first[close_calls] = (first[close_calls] + second) / 2
        return Pores(*outputs)

    def _look(self, crops: np.ndarray) -> list[np.ndarray]:
        batches = (np.ascontiguousarray(crops[n : n + BATCH, None], np.float32) for n in range(0, len(crops), BATCH))
        openness, blur, features = map(np.concatenate, zip(*map(self._network.run, batches), strict=True))
        return [openness + self.correction(features) if self.correction else openness, blur, features]


def crop(grey: np.ndarray, x: float, y: float, span: float) -> np.ndarray:
    """Whole pixels and one cubic interpolation: anything softer washes out a narrow pore, which then reads closed."""
    side = max(2, round(span))
    middle = [round(centre - side / 2) + (side - 1) / 2 for centre in (x, y)]
    square = cv2.getRectSubPix(grey, (side, side), middle)
    return cv2.resize(
        square, (CROP_PX, CROP_PX), interpolation=cv2.INTER_AREA if side > 1.4 * CROP_PX else cv2.INTER_CUBIC
    )


def grade(openness: float) -> State:
    grades = State.CLOSED, State.SOPEN, State.MOPEN, State.LOPEN
    return grades[bisect_right((SLIGHTLY_OPEN, MODERATELY_OPEN, FULLY_OPEN), openness)]
