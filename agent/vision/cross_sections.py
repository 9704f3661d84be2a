"""Straightens a pore's widths over a time-lapse, by how far its lips have moved.

In one picture, a slit finer than the blur could be narrow and deep or wider and shallow, so the reader's widths are not
quite linear. A series shows how dark the pore really is. Blur moves light about but keeps its sum, so the distance from
the pore's middle within which the lips give a set amount of light follows the true width.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from agent.core.analysis import Analysis, Status, Stoma
from agent.core.pore import Pore
from agent.vision.grading import with_pore
from agent.vision.reader import LEAST_OPENNESS

STEP = 1 / 60  # between the points of a section, in stoma lengths
ALONG, ACROSS = np.linspace(-9, 9, 7), np.arange(28) + 0.5  # in steps from the pore's centre
TISSUE = ACROSS > 14  # its light is the unit of a section's
LIP = 1.5  # steps of each lip are summed
LEAST_CHANGE, MOST_CORRECTION = 0.06, 0.06  # in openness
AGREEMENT = 0.7  # the least correlation with the reader's widths; less means glare or a slip


class CrossSections:
    """The light across each pore, from its middle outwards, in each frame of a series."""

    def __init__(self) -> None:
        self._stoma_px: dict[int | None, float] = {}  # by track; it must not change, or the lips would seem to move
        self._sections: dict[int | None, bytearray] = defaultdict(bytearray)

    def add(self, frame: np.ndarray, analysis: Analysis) -> None:
        if measured := list(_measured(analysis).values()):
            scales = [self._stoma_px.setdefault(stoma.track, analysis.stoma_px or 1) for stoma, _ in measured]
            for (stoma, _), section in zip(
                measured, _sample(frame, [pore for _, pore in measured], scales), strict=True
            ):
                self._sections[stoma.track] += section.tobytes()

    def straighten(self, analyses: Sequence[Analysis]) -> list[Analysis]:
        """Takes those that were added, in their order."""
        series = defaultdict(list)
        for analysis in analyses:
            for stoma, pore in _measured(analysis).values():
                series[stoma.track].append((stoma.openness, pore.length_px, pore.area_px2, pore.width_px))
        sizes = {}
        for track, rows in series.items():
            read, lengths, areas, widths = np.array(rows).T
            sections = np.frombuffer(self._sections[track], np.float32).reshape(len(rows), -1)
            straight = straightened(read * lengths, sections, lengths.mean(), self._stoma_px[track])
            if straight is not None:
                # A pore hardly changes in length, and its ends show best when it is wide.
                length = round(float(lengths[_widest(straight)].mean()), 1)
                openness = (straight / lengths).clip(np.minimum(read, LEAST_OPENNESS), 1)
                sizes[track] = iter(openness.tolist()), length, float(areas.sum() / (lengths @ widths))

        def regraded(analysis: Analysis) -> Analysis:
            stomata = list(analysis.stomata)
            for place, (stoma, pore) in _measured(analysis).items():
                if stoma.track in sizes:
                    openness, length, fill = sizes[stoma.track]
                    stomata[place] = with_pore(stoma, next(openness), pore.x, pore.y, pore.angle_deg, length, fill)
            return replace(analysis, stomata=tuple(stomata))

        return list(map(regraded, analyses))


def _measured(analysis: Analysis) -> dict[int, tuple[Stoma, Pore]]:
    """By their place among its stomata."""
    stomata = analysis.stomata if analysis.status is Status.OK else ()
    return {place: (stoma, stoma.pore) for place, stoma in enumerate(stomata) if stoma.pore and stoma.track}


def _sample(frame: np.ndarray, pores: Sequence[Pore], stoma_px: Sequence[float]) -> np.ndarray:
    """A section for each pore: the mean of its two sides."""
    x, y, angle = np.array([(pore.x, pore.y, pore.angle_deg) for pore in pores]).T[..., None]
    grid = (ALONG + 1j * np.multiply.outer(ACROSS, [1, -1])[..., None]).ravel() * STEP
    points = x - 0.5 + 1j * (y - 0.5) + grid * np.exp(1j * np.radians(angle)) * np.array(stoma_px)[:, None]
    columns, rows = points.real.astype(np.float32), points.imag.astype(np.float32)
    light = cv2.remap(frame, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    sections = light.reshape(len(pores), len(ACROSS), -1).mean(2, np.float32)
    return sections / sections[:, TISSUE].mean(1, keepdims=True).clip(1)


def straightened(widths: np.ndarray, sections: np.ndarray, length: float, stoma_px: float) -> np.ndarray | None:
    """One pore's widths in pixels, or None to leave it alone. The narrowest and the widest stay as they were read."""
    ends = len(widest := _widest(widths))
    if len(widths) <= 2 * ends or np.ptp(widths) < LEAST_CHANGE * length:
        return None
    lips = _lips(sections, widest, widths[widest].mean() / 2 / (STEP * stoma_px))
    if not lips.std() or np.corrcoef(widths, lips)[0, 1] < AGREEMENT:
        return None
    order = np.argsort(widths / widths.std() + lips / lips.std())
    (low, high), (near, far) = ((each[order[:ends]].mean(), each[order[-ends:]].mean()) for each in (widths, lips))
    if far <= near:
        return None
    correction = low + (lips - near) * (high - low) / (far - near) - widths
    return widths + correction.clip(-MOST_CORRECTION * length, MOST_CORRECTION * length)


def _widest(widths: np.ndarray) -> np.ndarray:
    return np.argsort(widths)[-max(2, len(widths) // 20) :]


def _lips(sections: np.ndarray, widest: np.ndarray, half_width: float) -> np.ndarray:
    """In each frame, how many steps out there is as much light beyond the pore's own as the lips give when widest."""
    summed = np.cumsum(sections - sections[widest, 0].mean(), 1)
    enough = np.interp(half_width + LIP, ACROSS + 0.5, summed[widest].mean(0))
    # Light from behind makes the pore the brighter, and `enough` negative.
    shares = np.maximum.accumulate(np.pad(summed / (enough or 1), ((0, 0), (1, 0))), 1)
    return ((1 - shares[:, :-1]) / np.diff(shares).clip(1e-6)).clip(0, 1).sum(1)  # the part of each step that is needed
