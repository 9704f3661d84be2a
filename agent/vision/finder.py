"""Finds the stomata in a frame whose scale is known."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from agent.vision.geometry import BORDER, SIDE_STEP, STRIDE
from agent.vision.sessions import InputRange, Network

TILE, TILE_MARGIN = 1024, 64  # the margin gives a tile's outermost cells their surroundings
SUPPRESSION_IOU = 0.3
MOST_FINDS = 20_000


def _shape(rows: int, columns: int) -> tuple[int, ...]:
    return 1, 1, rows + 2 * BORDER, columns + 2 * BORDER


INPUT = InputRange("frames", _shape(SIDE_STEP, SIDE_STEP), _shape(624, 832), _shape(TILE, TILE))


@dataclass(frozen=True)
class Finds:
    boxes: np.ndarray  # n × (x1, y1, x2, y2) in the frame's pixels; they may reach over its edge
    scores: np.ndarray  # falling

    @property
    def lengths(self) -> np.ndarray:
        return (self.boxes[:, 2:] - self.boxes[:, :2]).max(1)

    def above(self, score: float) -> "Finds":
        kept = self.scores >= score
        return Finds(self.boxes[kept], self.scores[kept])


@dataclass(frozen=True)
class Survey:
    """The network's verdict on each cell of one whole frame."""

    logits: np.ndarray  # rows × columns
    reach: np.ndarray  # rows × columns × 4
    zoom: np.ndarray  # working pixels per frame pixel, across and down

    def finds(self, min_score: float) -> Finds:
        """One box for each stoma: the peaks of the score, less those that overlap a better one."""
        scores = 1 / (1 + np.exp(-self.logits.clip(-30, 30)))
        rows, columns = np.nonzero((scores >= min_score) & (self.logits >= cv2.dilate(self.logits, np.ones((3, 3)))))
        best = np.argsort(-scores[rows, columns], kind="stable")[:MOST_FINDS]
        rows, columns = rows[best], columns[best]
        centres = (np.stack([columns, rows], 1) + 0.5) * STRIDE + BORDER
        reach = self.reach[rows, columns].clip(1)
        corners, sizes, scores = centres - reach[:, :2], reach[:, :2] + reach[:, 2:], scores[rows, columns]
        kept = np.asarray(
            cv2.dnn.NMSBoxes(np.hstack([corners, sizes]).tolist(), scores.tolist(), 0, SUPPRESSION_IOU), int
        )
        return Finds(np.hstack([corners / self.zoom, (corners + sizes) / self.zoom])[kept], scores[kept])


class Finder:
    def __init__(self, network: Network) -> None:
        self._network = network

    def survey(self, grey: np.ndarray, zoom: float) -> Survey:
        """Tiles share out the cells between them before any box is drawn, so a seam counts nothing twice."""
        size = np.array(grey.shape[::-1])
        columns, rows = (np.maximum(1, np.round(size * zoom / SIDE_STEP)) * SIDE_STEP).astype(int)
        working = resize(grey, columns + 2 * BORDER, rows + 2 * BORDER)
        cells = np.empty((rows // STRIDE, columns // STRIDE, 5), np.float32)
        for down, down_owned, down_inside in _tiles(rows):
            for across, across_owned, across_inside in _tiles(columns):
                logits, reach = self._network.run(
                    working[None, None, down, across].astype(np.float32), "logits", "reach"
                )
                cells[down_owned, across_owned] = np.moveaxis(np.vstack([logits[0], reach[0]]), 0, 2)[
                    down_inside, across_inside
                ]
        return Survey(cells[..., 0].copy(), cells[..., 1:], np.array(working.shape[::-1]) / size)


def resize(picture: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """Halving and then interpolating is several times faster than averaging areas, and as free of moiré."""
    while picture.shape[1] >= 1.75 * columns and picture.shape[0] >= 1.75 * rows:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
    return cv2.resize(picture, (columns, rows))


def _tiles(side: int) -> Iterator[tuple[slice, slice, slice]]:
    """Along one axis: each tile's pixels, the cells that it owns, and where those lie within it."""
    count = 1 if side <= TILE else -(-side // (TILE - 2 * TILE_MARGIN))
    step = -(-side // (count * SIDE_STEP)) * SIDE_STEP
    for first in range(0, side, step):
        last = min(side, first + step)
        start, stop = max(0, first - TILE_MARGIN), min(side, last + TILE_MARGIN)
        owned, inside = (
            slice(first // STRIDE, last // STRIDE),
            slice((first - start) // STRIDE, (last - start) // STRIDE),
        )
        yield slice(start, stop + 2 * BORDER), owned, inside
