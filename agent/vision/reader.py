"""Grades each stoma from its own crop of the full-resolution frame."""

from bisect import bisect_right
from dataclasses import dataclass

import cv2
import numpy as np

from agent.findings import State
from agent.vision.finder import Finds, resize
from agent.vision.geometry import CROP_PX, CROP_SPAN, FULLY_OPEN, MODERATELY_OPEN, SLIGHTLY_OPEN
from agent.vision.sessions import InputRange, Network

BATCH = 64
INPUT = InputRange("crops", *((count, 1, CROP_PX, CROP_PX) for count in (1, 32, BATCH)))


@dataclass(frozen=True)
class Pores:
    openness: np.ndarray
    blur: np.ndarray  # in stoma lengths; noise and dirt count as blur too
    features: np.ndarray


class Reader:
    def __init__(self, network: Network) -> None:
        self._network = network

    def read(self, grey: np.ndarray, finds: Finds, typical_px: float) -> Pores:
        centres = (finds.boxes[:, :2] + finds.boxes[:, 2:]) / 2
        spans = CROP_SPAN * np.sqrt(finds.lengths * typical_px)  # steadier than each box's own length
        crops = np.array([crop(grey, centre, span) for centre, span in zip(centres, spans, strict=True)], np.float32)
        batches = [self._network.run(crops[n : n + BATCH, None]) for n in range(0, len(crops), BATCH)]
        openness, blur, features = map(np.concatenate, zip(*batches, strict=True))
        return Pores(0.02 * np.logaddexp(0, openness / 0.02), blur, features)  # a soft floor keeps shut pores in order


def crop(picture: np.ndarray, centre: np.ndarray, span: float, side: int = CROP_PX) -> np.ndarray:
    pixels = max(2, round(span))
    return resize(cv2.getRectSubPix(picture, (pixels, pixels), (centre - 0.5).tolist()), side, side)


def grade(openness: float) -> State:
    grades = State.CLOSED, State.SOPEN, State.MOPEN, State.LOPEN
    return grades[bisect_right((SLIGHTLY_OPEN, MODERATELY_OPEN, FULLY_OPEN), openness)]
