"""Depth synthesis: merges the focal planes of one field into a frame that is sharp all over.

Each patch of leaf is copied from the one plane that shows it best. Picking pixel by pixel would draw halos, and
averaging would fill in narrow pores: either changes how many read as open.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from agent.vision.alignment import Sketch, align, rescaled
from agent.vision.images import resize
from agent.vision.quality import to_grey

MEASURED_PX = 2000  # longer frames are halved before their focus is measured
CELLS = 160  # along the longer side of a map of focus
PATCH_CELLS = 3.0  # focus is judged over about a stoma and the cells round it, so that its pore has little say
SEAM_CELLS = 3
SHARPER_BY = 1.03  # a plane must beat a sharper one by this much, which spares seams between equals
NOISE_GAIN = 0.03  # the energy that noise leaves in the band of detail, for each unit in the finest band
FAINTEST_DETAIL, DULL = 0.1, 0.1  # in squared grey levels, and as a share of the sharpest plane's


@dataclass(frozen=True)
class Merged:
    frame: np.ndarray
    sharpest: int
    strays: list[int]  # they show something that the sharpest plane does not, and are left out


@dataclass(frozen=True, eq=False)
class _Look:
    """All that is kept of a plane between its two readings."""

    plane: int
    sketch: Sketch
    detail: np.ndarray
    colour: np.ndarray


def merge(count: int, read: Callable[[int], np.ndarray], anchor: int | None = None) -> Merged:
    """`read` gives planes of one size by number, so that one is in memory at a time. Their order does not matter.

    The frame has the field, scale and colour of `anchor`, or else of the sharpest plane.
    """
    looks = sorted((_look(plane, read(plane)) for plane in range(count)), key=lambda look: -look.detail.mean())
    warps = _place(looks)
    base = next((look for look in warps if look.plane == anchor), looks[0])
    from_base = np.linalg.inv(warps[base])
    warps = {look: warps[look] @ from_base for look in looks if look in warps}
    telling = max(FAINTEST_DETAIL, DULL * looks[0].detail.mean())
    strays = [look.plane for look in looks if look not in warps and look.detail.mean() > telling]
    return Merged(_compose(warps, base, read), looks[0].plane, strays)


def _look(plane: int, frame: np.ndarray) -> _Look:
    grey = to_grey(frame)
    return _Look(plane, Sketch.of(grey), _detail(grey), np.maximum(1, cv2.mean(frame)[:3]))


def _detail(grey: np.ndarray) -> np.ndarray:
    """For each cell, the energy of fine detail less that of noise, which is as strong in a blurred plane."""
    while max(grey.shape) > MEASURED_PX:
        grey = resize(grey, max(1, grey.shape[1] // 2), max(1, grey.shape[0] // 2))
    picture = grey.astype(np.float32)
    band = cv2.GaussianBlur(picture, (7, 7), 1) - cv2.GaussianBlur(picture, (11, 11), 1.6)
    finest = cv2.sepFilter2D(picture, -1, *[np.array([1, -2, 1]) / 6**0.5] * 2)
    cells = [max(1, CELLS * side // max(grey.shape)) for side in grey.shape[::-1]]
    return cv2.resize(band * band - NOISE_GAIN * finest * finest, cells, interpolation=cv2.INTER_AREA)


def _place(looks: list[_Look]) -> dict[_Look, np.ndarray]:
    """Warps from the first plane. One too far out of focus to match it may still match a plane in between."""
    warps, targets = {looks[0]: np.eye(3)}, [looks[0]]
    for target in targets:
        for look in looks:
            if look not in warps and (warp := align(target.sketch, look.sketch)) is not None:
                warps[look] = warp @ warps[target]
                targets.append(look)
    return warps


def _compose(warps: dict[_Look, np.ndarray], base: _Look, read: Callable[[int], np.ndarray]) -> np.ndarray:
    winners, size = _winners(warps, base), base.sketch.size
    frame = read(base.plane).copy()
    laid = np.zeros(winners.shape, np.float32)
    for number, (look, warp) in sorted(enumerate(warps.items()), key=lambda each: each[1][0] is not base):
        share = cv2.blur((winners == number).astype(np.float32), (SEAM_CELLS, SEAM_CELLS))
        laid += share
        if look is not base and share.any():
            picture = cv2.transform(read(look.plane), np.diag(base.colour / look.colour))
            _lay(frame, picture, warp, cv2.resize(share / np.maximum(laid, 1e-6), size))
    return frame


def _winners(warps: dict[_Look, np.ndarray], base: _Look) -> np.ndarray:
    """For each cell, the number of its best plane, among those whose field holds it."""
    cells = base.detail.shape[::-1]
    best, winners = np.full(cells[::-1], -np.inf), np.zeros(cells[::-1], int)
    for number, (look, warp) in enumerate(warps.items()):
        on_cells = rescaled(warp, base.sketch.size, cells)
        detail = _warped(look.detail, on_cells, cells, cv2.INTER_LINEAR, cv2.BORDER_REFLECT)
        detail = cv2.GaussianBlur(detail, (0, 0), PATCH_CELLS) / look.colour.mean() ** 2
        within = _warped(np.ones_like(detail), on_cells, cells, cv2.INTER_LINEAR, cv2.BORDER_CONSTANT) > 0.9
        within = cv2.erode(within.astype(np.uint8), np.ones((SEAM_CELLS, SEAM_CELLS))) > 0
        better = within & (detail > SHARPER_BY * best)
        best[better], winners[better] = detail[better], number
    return winners


def _lay(frame: np.ndarray, picture: np.ndarray, warp: np.ndarray, share: np.ndarray) -> None:
    left, top, width, height = cv2.boundingRect((share > 0).view(np.uint8))
    area = np.s_[top : top + height, left : left + width]
    # Cubic, since linear interpolation washes out a narrow pore, which then reads closed.
    moved = warp @ [[1, 0, left], [0, 1, top], [0, 0, 1]]
    patch = _warped(picture, moved, (width, height), cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    frame[area] = cv2.blendLinear(patch, frame[area], share[area], 1 - share[area])


def _warped(picture: np.ndarray, warp: np.ndarray, size: Sequence[int], interpolation: int, border: int) -> np.ndarray:
    return cv2.warpAffine(picture, warp[:2], size, flags=interpolation | cv2.WARP_INVERSE_MAP, borderMode=border)
