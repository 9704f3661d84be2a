"""Finds the stomata in a frame whose scale is known."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import cv2
import numpy as np

from agent.core.analysis import State
from agent.vision.geometry import BORDER, SIDE_STEP, STRIDE
from agent.vision.images import resize
from agent.vision.lesson import Correction
from agent.vision.sessions import InputRange, Network

TILE, TILE_MARGIN = 1024, 64  # the margin gives a tile's outermost cells their surroundings
SUPPRESSION_IOU = 0.3
MOST_FINDS = 20_000
FAINTEST_DETAIL = 1.8  # grey levels
NEVER = np.float32(-100)  # a logit that no lesson can lift
NEIGHBOURHOOD = np.argwhere(np.ones((3, 3))) - 1


def _shape(rows: int, columns: int) -> tuple[int, ...]:
    return 1, 1, rows + 2 * BORDER, columns + 2 * BORDER


INPUT = InputRange("frames", _shape(SIDE_STEP, SIDE_STEP), _shape(624, 832), _shape(TILE, TILE))


@dataclass(frozen=True)
class Detections:
    boxes: np.ndarray  # n × (x1, y1, x2, y2) in the frame's pixels; they may reach over its edge
    scores: np.ndarray
    states: tuple[State | None, ...] = ()  # from a detector that has them as classes

    @property
    def centres(self) -> np.ndarray:
        """As complex numbers."""
        return self.boxes @ np.array([0.5, 0.5j, 0.5, 0.5j])

    @property
    def lengths(self) -> np.ndarray:
        return (self.boxes[:, 2:] - self.boxes[:, :2]).max(1)

    def above(self, score: float) -> "Detections":
        return self.where(self.scores >= score)

    def where(self, kept: np.ndarray) -> "Detections":
        return Detections(self.boxes[kept], self.scores[kept], tuple(compress(self.states, kept)))


@dataclass(frozen=True)
class ScoreMap:
    """The network's verdict on each cell of one whole frame. Arrays are rows × columns × whatever a cell holds."""

    logits: np.ndarray
    distances: np.ndarray  # from the cell's centre to the four sides of its stoma
    features: np.ndarray  # empty unless asked for
    zoom: np.ndarray  # working pixels per frame pixel, across and down

    @cached_property
    def scores(self) -> np.ndarray:
        return 1 / (1 + np.exp(-self.logits.clip(-15, 15)))

    @property
    def centres(self) -> np.ndarray:
        """Of the cells, in the frame's pixels."""
        return ((np.indices(self.logits.shape)[::-1].transpose(1, 2, 0) + 0.5) * STRIDE + BORDER) / self.zoom

    def steadied(self, turned: "ScoreMap") -> "ScoreMap":
        """The mean with the map of the same frame, turned upside down."""
        scores = (self.scores + turned.scores[::-1, ::-1]) / 2
        distances = (self.distances + np.roll(turned.distances[::-1, ::-1], 2, 2)) / 2
        return replace(self, logits=np.log(scores / (1 - scores + 1e-7)), distances=distances)

    def peaks(self, min_score: float) -> np.ndarray:
        return (self.scores >= min_score) & (self.logits >= cv2.dilate(self.logits, np.ones((3, 3))))

    def corrected(self, correction: Correction) -> "ScoreMap":
        return replace(self, logits=(self.logits + correction(self.features)).astype(np.float32))

    def detections(self, min_score: float) -> Detections:
        """One box for each stoma: the peaks of the score, less those that overlap a better one."""
        peaks = np.argwhere(self.peaks(min_score))
        peaks = peaks[np.argsort(-self.logits[tuple(peaks.T)], kind="stable")[:MOST_FINDS]]
        # The cells round a peak vote on its box, which steadies it as the leaf drifts across the grid.
        voters = (peaks[:, None] + NEIGHBOURHOOD).clip(0, np.array(self.logits.shape) - 1)
        cells = voters[..., 0], voters[..., 1]
        centres, distances = (voters[..., ::-1] + 0.5) * STRIDE + BORDER, self.distances[cells].clip(1)
        votes = self.scores[cells][..., None] ** 2
        boxes = (np.dstack([centres - distances[..., :2], centres + distances[..., 2:]]) * votes).sum(1) / votes.sum(1)
        scores, sized = self.scores[tuple(peaks.T)], np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
        kept = np.asarray(cv2.dnn.NMSBoxes(sized.tolist(), scores.tolist(), 0, SUPPRESSION_IOU), int)
        return Detections(boxes[kept] / np.tile(self.zoom, 2), scores[kept])


class Finder:
    min_score = 0.4

    def __init__(self, network: Network, correction: Correction | None = None) -> None:
        self._network, self.correction = network, correction

    def score_map(self, grey: np.ndarray, zoom: float, with_features: bool = False) -> ScoreMap:
        """Tiles share out the cells between them before any box is drawn, so a seam counts nothing twice."""
        size = np.array(grey.shape[::-1])
        columns, rows = (np.maximum(1, np.round(size * zoom / SIDE_STEP)) * SIDE_STEP).astype(int)
        working = resize(grey, columns + 2 * BORDER, rows + 2 * BORDER)
        bands = [
            np.hstack(
                [self._cells(working[down, across], with_features)[owned, own] for across, own in _tiles(columns)]
            )
            for down, owned in _tiles(rows)
        ]
        cells = np.vstack(bands)
        logits = np.where(_has_detail(working), cells[..., 0], NEVER)
        return ScoreMap(logits, cells[..., 1:5], cells[..., 5:], np.array(working.shape[::-1]) / size)

    def _cells(self, tile: np.ndarray, with_features: bool) -> np.ndarray:
        outputs = ["logits", "reach"] + ["features"] * bool(with_features or self.correction)
        planes = [output[0] for output in self._network.run(tile[None, None].astype(np.float32), *outputs)]
        if self.correction:
            planes[0] = planes[0] + self.correction(np.moveaxis(planes[2], 0, 2))
        return np.moveaxis(np.vstack(planes[: 2 + with_features]), 0, 2)


def _has_detail(working: np.ndarray) -> np.ndarray:
    """For each cell. In a smooth, noiseless frame the steps between grey levels draw rings that pass for stomata."""
    inner = working[BORDER:-BORDER, BORDER:-BORDER]
    small = resize(inner, inner.shape[1] // 4, inner.shape[0] // 4).astype(np.float32)
    detail = cv2.dilate(cv2.absdiff(small, cv2.blur(small, (5, 5))), np.ones((6, 6)))
    return detail[1 :: STRIDE // 4, 1 :: STRIDE // 4] >= FAINTEST_DETAIL


def _tiles(side: int) -> Iterator[tuple[slice, slice]]:
    """Along one axis: each tile's pixels, and which of its cells are its own."""
    count = 1 if side <= TILE else -(-side // (TILE - 2 * TILE_MARGIN))
    step = -(-side // (count * SIDE_STEP)) * SIDE_STEP
    for first in range(0, side, step):
        last = min(side, first + step)
        start, stop = max(0, first - TILE_MARGIN), min(side, last + TILE_MARGIN)
        yield slice(start, stop + 2 * BORDER), slice((first - start) // STRIDE, (last - start) // STRIDE)
