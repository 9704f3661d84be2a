"""Measures each pore on its own crop of the full-resolution frame.

Points and directions are complex numbers, so that to turn one is to multiply it.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from agent.vision.geometry import CROP_PX, CROP_SPAN, SLIGHTLY_OPEN, Output
from agent.vision.lesson import Correction
from agent.vision.sessions import InputRange, Network

BATCH = 64
INPUT = InputRange("crops", *((count, 3, CROP_PX, CROP_PX) for count in (1, BATCH // 2, BATCH)))
LEAST_OPENNESS = 0.002  # what a pore of no width gets
CLOSE_CALL = 0.04  # in openness
FLIPS = (1, 1), (-1, -1), (1, -1), (-1, 1)  # the directions of a crop's x and y
OFF_CENTRE, OFF_AXIS = 0.1, 0.3  # as a share of the crop, and in radians; beyond these a second look is better

Flips = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Pores:
    """One row for each stoma, in the frame's pixels."""

    centres: np.ndarray
    axes: np.ndarray  # of unit length
    lengths: np.ndarray
    signed_openness: np.ndarray  # below zero where a pore is surely shut
    errors: np.ndarray  # one standard error of the openness, by the reader's own estimate
    fills: np.ndarray  # area over length times width
    blur: np.ndarray  # in stoma lengths; noise and dirt count as blur too
    presence: np.ndarray  # the chance that a stoma is there at all
    features: np.ndarray

    @property
    def openness(self) -> np.ndarray:
        """With a floor just above zero, which keeps shut pores in order."""
        return self.signed_openness.clip(LEAST_OPENNESS * np.exp(np.minimum(0, self.signed_openness) / 0.05), 1)

    def spread(self, read: np.ndarray) -> "Pores":
        """With a row for every stoma, of which these are the ones that were `read`. The others say nothing."""
        columns = {name: np.zeros((len(read), *rows.shape[1:]), rows.dtype) for name, rows in vars(self).items()}
        columns["presence"] += 0.5
        for name, column in columns.items():
            column[read] = getattr(self, name)
        return Pores(**columns)


class Reader:
    def __init__(self, network: Network, correction: Correction | None = None) -> None:
        self._network, self.correction = network, correction

    def read(
        self,
        frame: np.ndarray,
        centres: np.ndarray,
        lengths: np.ndarray,
        typical_px: float,
        axes: np.ndarray | None = None,
    ) -> Pores:
        """`lengths` are those of the stomata. `axes` are the pores' own, where they are remembered, and else 0."""
        axes = np.zeros_like(centres) if axes is None else axes
        new, spans = axes == 0, CROP_SPAN * typical_px**0.75 * lengths**0.25  # steadier than each box's own length
        pores = self._look(frame, centres, spans, np.where(new, 1, axes))
        seen, seemed_open = pores.presence > 0.5, pores.signed_openness >= SLIGHTLY_OPEN
        astray = np.abs(pores.centres - centres) > OFF_CENTRE * spans
        astray |= np.abs((pores.axes * axes.conj()).imag) > OFF_AXIS
        self._look_again(frame, pores, centres, spans, seen & (new | astray), FLIPS[:1])
        lead = pores.signed_openness - SLIGHTLY_OPEN
        doubtful = (np.abs(lead) < CLOSE_CALL) | (seemed_open != (lead >= 0))
        self._look_again(frame, pores, centres, spans, seen & new & doubtful, FLIPS)
        return pores

    def _look_again(
        self, frame: np.ndarray, pores: Pores, centres: np.ndarray, spans: np.ndarray, again: np.ndarray, flips: Flips
    ) -> None:
        """Along the pore that was found, and only halfway to it, lest a dark cell beside the true one draw it away.

        The mean of all flips is the same however the picture is turned.
        """
        if not again.any():
            return
        halfway = (centres + pores.centres)[again] / 2
        look = self._look(frame, halfway, spans[again], pores.axes[again], flips)
        for name, column in vars(pores).items():
            column[again] = getattr(look, name)

    def _look(
        self, frame: np.ndarray, centres: np.ndarray, spans: np.ndarray, axes: np.ndarray, flips: Flips = FLIPS[:1]
    ) -> Pores:
        places, step = list(zip(centres.tolist(), spans.tolist(), axes.tolist(), strict=True)), BATCH // len(flips)
        answers = [self._run(frame, places[n : n + step], flips) for n in range(0, max(1, len(places)), step)]
        said, features = (np.concatenate(part)[: len(places)] for part in zip(*answers, strict=True))
        said, length = said.T.astype(float), said[:, Output.LENGTH]
        return Pores(
            centres=centres + (said[Output.X] + 1j * said[Output.Y]) * spans * axes,
            axes=axes * np.exp(0.5j * np.arctan2(said[Output.SIN], said[Output.COS])),
            lengths=length * spans,
            signed_openness=said[Output.WIDTH] / length + (self.correction(features) if self.correction else 0),
            errors=1.25 * said[Output.WIDTH_ERROR] / length,
            fills=said[Output.FILL].clip(0.6, 0.95),
            blur=said[Output.BLUR],
            presence=0.5 + 0.5 * np.tanh(said[Output.PRESENCE] / 2),
            features=features,
        )

    def _run(
        self, frame: np.ndarray, places: list[tuple[complex, float, complex]], flips: Flips
    ) -> tuple[np.ndarray, np.ndarray]:
        """The network's answers and its features, each as the mean over the flips."""
        batch = np.zeros((len(flips), max(1, len(places)), *INPUT.smallest[1:]), np.float32)
        for planes, place in zip(batch[0], places, strict=False):
            planes[:] = np.atleast_3d(crop(frame, *place)).transpose(2, 0, 1)
        for flipped, (x, y) in zip(batch[1:], flips[1:], strict=True):
            flipped[:] = batch[0, ..., ::y, ::x]
        outputs = self._network.run(batch.reshape(-1, *INPUT.smallest[1:]))
        said, features = (output.reshape(*batch.shape[:2], -1) for output in outputs)
        said[..., [Output.X, Output.Y, Output.SIN]] *= [[(x, y, x * y)] for x, y in flips]
        return said.mean(0), features.mean(0)


def crop(frame: np.ndarray, centre: complex, span: float, axis: complex) -> np.ndarray:
    """With `axis` along the rows. One cubic interpolation: anything softer washes out a narrow pore."""
    step = span / CROP_PX
    if (shrink := int(step + 0.4)) > 1:  # averaged first, or the crop would skip pixels
        side = shrink * int(1.5 * span / shrink + 4)
        corner = complex(round(centre.real - side / 2), round(centre.imag - side / 2))
        middle = corner + (side - 1) * (0.5 + 0.5j)
        square = cv2.getRectSubPix(frame, (side, side), (middle.real, middle.imag))
        frame = cv2.resize(square, (side // shrink,) * 2, interpolation=cv2.INTER_AREA)
        centre, step = (centre - corner) / shrink, step / shrink
    turn = axis * step
    first = centre - (0.5 + 0.5j) * (1 + turn * (CROP_PX - 1))
    to_frame = np.array([[turn.real, -turn.imag, first.real], [turn.imag, turn.real, first.imag]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(frame, to_frame, (CROP_PX, CROP_PX), None, flags, cv2.BORDER_REPLICATE)
