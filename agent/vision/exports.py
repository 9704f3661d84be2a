"""How the ONNX exports of YOLO trainers are fed and read. Few say what they are, so their shapes have to."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from math import ceil

import cv2
import numpy as np

from agent.core.errors import StomataError
from agent.vision.sessions import InputRange, Network

USUAL_SIDE = 640  # for an export that takes any size and names none
PADDING = 114
STRIDES = 8, 16, 32
KNOWN = "YOLOv5, v7, v8, v10, 11 or YOLOX"
NOT_RT_DETR = f"it is RT-DETR or the like, which is not supported; use {KNOWN}"


@dataclass(frozen=True)
class Candidates:
    boxes: np.ndarray  # n × (x1, y1, x2, y2)
    scores: np.ndarray
    classes: np.ndarray


@dataclass(frozen=True)
class Export:
    input: InputRange
    yolox: bool  # takes BGR from 0 to 255 in the top left corner; the others, RGB from 0 to 1 in the middle
    decode: Callable[[np.ndarray], Candidates]
    class_count: int | None  # unknown where the file does its own suppression
    names: list[str] | None

    def feed(self, frame: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
        """The frame letterboxed as the trainer would, with the zoom and the corner that put it there."""
        side, size = np.array(self.input.usual[:1:-1]), np.array(frame.shape[1::-1])
        zoom = float((side / size).min())
        width, height = np.maximum(1, (np.floor if self.yolox else np.round)(size * zoom)).astype(int)
        left, top = corner = (side - (width, height)) // 2 * (not self.yolox)
        canvas = np.full((*side[::-1], 3), PADDING, np.uint8)
        canvas[top : top + height, left : left + width] = np.atleast_3d(cv2.resize(frame, (width, height)))
        return cv2.dnn.blobFromImage(canvas, 1 if self.yolox else 1 / 255, swapRB=not self.yolox), zoom, corner


def recognise(network: Network) -> Export:
    """Raises `ValueError` for a file that is none of the known exports."""
    notes, feed = network.metadata, network.input
    if notes.get("task", "detect") not in ("detect", "segment"):
        raise ValueError(f"it was trained to {notes['task']!r}, not to detect upright boxes")
    if re.search("rt-?detr", notes.get("description", ""), re.IGNORECASE) or "orig_target_sizes" in network.input_names:
        raise ValueError(NOT_RT_DETR)
    shape = _input_shape(feed.shape, ast.literal_eval(notes.get("imgsz", f"{USUAL_SIDE}, {USUAL_SIDE}")))
    output = network.run(np.zeros(shape))[0]
    named = ast.literal_eval(notes.get("names", "None"))
    names = named and [str(named[number]) for number in range(len(named))]
    suppresses = notes.get("end2end") == "True" or "'nms': True" in notes.get("args", "")
    yolox, decode, class_count = _layout(output, shape, suppresses, len(names) if names else None)
    return Export(InputRange(feed.name, shape, shape, shape), yolox, decode, class_count, names)


def _input_shape(declared: list, usual: tuple[int, int]) -> tuple[int, ...]:
    if len(declared) != 4 or declared[1] != 3:
        raise ValueError(f"its input is {declared}, not a colour picture; a finder needs its reader.onnx beside it")
    shape = tuple(side if isinstance(side, int) else free for side, free in zip(declared, (1, 3, *usual), strict=True))
    if shape[0] != 1:
        raise ValueError(f"it takes {shape[0]} pictures at once; export it with a batch of 1")
    return shape


def _layout(
    output: np.ndarray, shape: tuple[int, ...], suppresses: bool, named: int | None
) -> tuple[bool, Callable[[np.ndarray], Candidates], int | None]:
    """Whether it is YOLOX, how to read its output, and how many classes that holds."""
    cells = _cells(shape)
    listed = output.ndim == 3 and output.shape[1] not in {len(cells), *_anchor_counts(shape)}  # no row for each cell
    if listed and output.shape[1] > output.shape[2] and _in_fractions(output[0, :, :4]):
        raise ValueError(NOT_RT_DETR)
    if suppresses or (
        listed and output.shape[2] == 6
    ):  # Ultralytics with nms=True, and YOLOv10, which needs no suppression
        return False, _listed, named
    if output.ndim == 2 and output.shape[1] == 7:  # YOLOv7 with --end2end
        return False, lambda out: Candidates(out[:, 1:5], out[:, 6], out[:, 5].astype(int)), named
    if output.ndim == 5:
        raise ValueError("its anchors are not in the file; export it again with --grid")
    if output.ndim == 3 and 4 < output.shape[1] < output.shape[2]:  # YOLOv8 and 11; masks may follow the classes
        count = named or output.shape[1] - 4
        return False, lambda out: _best_class(out[0, :4].T, out[0, 4 : 4 + count].T), count
    if output.ndim == 3 and output.shape[2] >= 5 + (named or 1):
        count = named or output.shape[2] - 5
        if output.shape[1] == len(cells):  # YOLOX, whose boxes are in pixels only with --decode_in_inference
            raw = np.median(output[0, :, :2]) < min(shape[2:]) / 8
            return True, lambda out: _with_objectness(out[0], count, cells if raw else None), count
        if output.shape[1] in _anchor_counts(shape):  # YOLOv5 and v7
            return False, lambda out: _with_objectness(out[0], count, None), count
    raise ValueError(f"its output is {list(output.shape)}, unlike that of {KNOWN}; RT-DETR is not supported")


def _anchor_counts(shape: tuple[int, ...]) -> set[int]:
    """Three to a cell, for each choice of heads."""
    counts = [3 * ceil(shape[2] / stride) * ceil(shape[3] / stride) for stride in (4, 8, 16, 32, 64, 128)]
    return {sum(counts[first:last]) for first, last in combinations(range(len(counts) + 1), 2) if last - first > 1}


def _in_fractions(boxes: np.ndarray) -> bool:
    return bool(boxes.min(initial=0) >= 0 and 0 < boxes.max(initial=0) <= 1)


def _listed(output: np.ndarray) -> Candidates:
    """Each row is a box's corners, its score and its class."""
    boxes, scores, classes = output[0, :, :4], output[0, :, 4], output[0, :, 5]
    if (
        _in_fractions(boxes) or (classes % 1 > 0).any()
    ):  # the blank frame that it was recognised by may not have shown it
        raise StomataError(f"The model cannot be used: {NOT_RT_DETR}")
    return Candidates(boxes, scores, classes.astype(int))


def _cells(shape: tuple[int, ...]) -> np.ndarray:
    """The column, row and stride of each cell, finest first."""
    grids = {stride: np.argwhere(np.ones(np.array(shape[2:]) // stride))[:, ::-1] for stride in STRIDES}
    return np.vstack([np.column_stack([grid, np.full(len(grid), stride)]) for stride, grid in grids.items()])


def _with_objectness(rows: np.ndarray, class_count: int, cells: np.ndarray | None) -> Candidates:
    boxes = rows[:, :4]
    if cells is not None:
        boxes = np.hstack([boxes[:, :2] + cells[:, :2], np.exp(boxes[:, 2:].clip(max=10))]) * cells[:, 2:]
    return _best_class(boxes, rows[:, 4:5] * rows[:, 5 : 5 + class_count])


def _best_class(centred: np.ndarray, scores: np.ndarray) -> Candidates:
    centres, half = centred[:, :2], centred[:, 2:] / 2
    return Candidates(np.hstack([centres - half, centres + half]), scores.max(1), scores.argmax(1))
