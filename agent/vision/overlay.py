"""Draws an analysis on its frame."""

from math import floor, log10

import cv2
import numpy as np

from agent.core.analysis import Analysis, State

# BGR. Orange against blues stays apart for colour-blind eyes, and from the green of a leaf.
COLOURS = {
    State.CLOSED: (0, 130, 255),
    State.SOPEN: (255, 235, 170),
    State.MOPEN: (255, 190, 60),
    State.LOPEN: (255, 120, 30),
    State.OPEN: (255, 190, 60),
    State.UNREADABLE: (190, 190, 190),
}
WHITE = 255, 255, 255


def numbers(analysis: Analysis) -> list[int]:
    """What each stoma is called in the picture and in a table: its track, or else its place in the list."""
    return [stoma.track or place for place, stoma in enumerate(analysis.stomata, 1)]


def annotate(picture: np.ndarray, analysis: Analysis, um_per_px: float | None = None) -> np.ndarray:
    """Draws on the picture itself, since a copy of a large one would be the peak of the daemon's memory."""
    zoom = max(0.6, picture.shape[1] / 1250)
    for number, stoma in zip(numbers(analysis), analysis.stomata, strict=True):
        left, top, right, bottom = map(round, stoma.box)
        cv2.rectangle(picture, (left, top), (right, bottom), COLOURS[stoma.state], round(2 * zoom))
        if stoma.pore:
            outline = np.round(16 * (np.array(stoma.pore.outline()) - 0.5)).astype(np.int32)
            cv2.polylines(picture, [outline], True, COLOURS[stoma.state], max(1, round(zoom)), cv2.LINE_AA, 4)
        _write(picture, str(number), (left, max(top, round(16 * zoom))), 0.4 * zoom, COLOURS[stoma.state])
    ratio = analysis.open_ratio
    verdict = f"no ratio: {analysis.status}" if ratio is None else f"{ratio:.0%} open"
    counts = f"{analysis.open} open, {analysis.closed} closed, {analysis.count(State.UNREADABLE)} unreadable"
    left, above = 0, _write(picture, f"{verdict} ({counts})", (0, picture.shape[0]), 0.7 * zoom, WHITE)[1]
    for state in filter(analysis.count, State):
        left = _write(picture, state.value, (left, above), 0.55 * zoom, COLOURS[state])[0]
    if um_per_px:
        _scale_bar(picture, um_per_px, zoom)
    return picture


def _scale_bar(picture: np.ndarray, um_per_px: float, zoom: float) -> None:
    """A round length of up to a fifth of the width, at the bottom right."""
    most = picture.shape[1] / 5 * um_per_px
    length_um = max(length for step in (0.5, 1, 2, 5) if (length := step * 10 ** floor(log10(most))) <= most)
    length, margin = round(length_um / um_per_px), round(6 * zoom)
    ground = picture[-7 * margin :, -length - 2 * margin :]
    ground[:] = WHITE
    ground[-2 * margin : -margin, margin:-margin] = 0
    _write(ground, f"{length_um:g} um", (margin, 4 * margin), 0.55 * zoom, WHITE)


def _write(
    picture: np.ndarray, text: str, corner: tuple[int, int], size: float, colour: tuple[int, int, int]
) -> tuple[int, int]:
    """Dark text on a coloured tab whose bottom left is at `corner`. Returns its top right."""
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    left, bottom = corner
    right, top = left + width + 4, bottom - height - below - 2
    cv2.rectangle(picture, (left, top), (right, bottom), colour, cv2.FILLED)
    cv2.putText(
        picture,
        text,
        (left + 2, bottom - below),
        cv2.FONT_HERSHEY_SIMPLEX,
        size,
        (0, 0, 0),
        max(1, round(size)),
        cv2.LINE_AA,
    )
    return right, top
