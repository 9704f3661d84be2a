"""Turns measured pores into stomata, and decides whether the frame deserves a ratio."""

from statistics import median  # numpy's imports all of numpy.ma

import numpy as np

from agent.core.analysis import State, Status, Stoma
from agent.core.pore import Pore
from agent.vision import scale
from agent.vision.finder import Detections
from agent.vision.geometry import PLAINLY_OPEN, grade
from agent.vision.reader import Pores

SHORTEST_READABLE_PX = 24
# In stoma lengths. A frame is refused, by its median stoma, well before single stomata drop out and skew its ratio.
BLURRIEST_FRAME, BLURRIEST_STOMA, BLURRIEST_COUNTED = 0.028, 0.045, 0.06
BLURRIEST_SHUT_FRAME = 0.024  # a wide pore still shows in a softer frame, but seeing none there proves nothing
PRESENT = 0.2  # with less, a crop shows no stoma: that is not a shut pore


def stomata_of(
    detections: Detections, pores: Pores, whole: np.ndarray, size: tuple[int, ...], typical_px: float, leeway: float = 0
) -> tuple[Stoma, ...]:
    stated = detections.states or (None,) * len(detections.scores)
    large = np.sqrt(detections.lengths * typical_px) >= 0.85 * SHORTEST_READABLE_PX
    # A detector's word stands, unless the frame is refused.
    seen = (pores.blur <= BLURRIEST_STOMA + leeway) & (pores.presence >= PRESENT)
    seen |= np.array([state is not None for state in stated], bool)
    readable = whole & large & seen & (typical_px >= SHORTEST_READABLE_PX)
    boxes = detections.boxes.clip(0, np.tile(size, 2)).round(1)
    angles = np.angle(pores.axes, deg=True).round(1) % 180
    shapes = np.column_stack([pores.centres.real, pores.centres.imag, angles, pores.lengths]).round(1)
    columns = boxes, detections.scores, readable, pores.openness, np.column_stack([shapes, pores.fills])
    return tuple(map(_stoma, stated, *(column.tolist() for column in columns)))


def status_of(
    stomata: tuple[Stoma, ...],
    pores: Pores,
    judged: np.ndarray,
    evidence: float,
    typical_px: float,
    min_readable: int,
    leeway: float = 0,
) -> Status:
    """`judged` marks the stomata that are whole and likely. `leeway` is extra blur that the focus does not explain."""
    if evidence < scale.CONVINCING / 2 or not judged.any():
        return Status.NO_LEAF
    if typical_px < SHORTEST_READABLE_PX:
        return Status.TOO_SMALL
    blur, openness = (median(column[judged].tolist()) for column in (pores.blur, pores.signed_openness))
    if blur > (BLURRIEST_FRAME if openness >= PLAINLY_OPEN else BLURRIEST_SHUT_FRAME) + leeway:
        return Status.UNRESOLVED if evidence >= scale.CONVINCING and blur <= BLURRIEST_COUNTED else Status.BLURRED
    readable = sum(stoma.state is not State.UNREADABLE for stoma, used in zip(stomata, judged, strict=True) if used)
    return Status.OK if evidence >= scale.CONVINCING and readable >= min_readable else Status.TOO_FEW


def with_pore(stoma: Stoma, openness: float, x: float, y: float, angle: float, length: float, fill: float) -> Stoma:
    openness = round(openness, 4)  # before grading, so that the two agree as printed
    width = 0.0 if (state := grade(openness)) is State.CLOSED else round(openness * length, 2)
    pore = Pore(x, y, angle, length, width, round(fill * length * width, 1))
    return Stoma(stoma.box, stoma.score, state, openness, stoma.track, pore)


def _stoma(
    stated: State | None, box: list[float], score: float, readable: bool, openness: float, shape: list[float]
) -> Stoma:
    left, top, right, bottom = box
    stoma = Stoma(
        (left, top, right, bottom), round(score, 3), stated if stated and readable else State.UNREADABLE, None
    )
    return with_pore(stoma, openness, *shape) if readable and not stated else stoma
