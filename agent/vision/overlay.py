"""Draws an analysis on its frame."""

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


def annotate(frame: np.ndarray, analysis: Analysis) -> np.ndarray:
    picture = frame.copy()
    zoom = max(0.6, picture.shape[1] / 1250)
    for stoma in analysis.stomata:
        left, top, right, bottom = map(round, stoma.box)
        cv2.rectangle(picture, (left, top), (right, bottom), COLOURS[stoma.state], round(2 * zoom))
        if stoma.pore:
            outline = np.round(16 * (np.array(stoma.pore.outline()) - 0.5)).astype(np.int32)
            cv2.polylines(picture, [outline], True, COLOURS[stoma.state], max(1, round(zoom)), cv2.LINE_AA, 4)
        if stoma.state is not State.UNREADABLE:
            _write(picture, stoma.state.value, (left, top), 0.4 * zoom, COLOURS[stoma.state])
    ratio = analysis.open_ratio
    verdict = f"no ratio: {analysis.status}" if ratio is None else f"{ratio:.0%} open"
    counts = f"{analysis.open} open, {analysis.closed} closed, {analysis.count(State.UNREADABLE)} unreadable"
    _write(picture, f"{verdict} ({counts})", (0, picture.shape[0]), 0.7 * zoom, (255, 255, 255))
    return picture


def _write(picture: np.ndarray, text: str, corner: tuple[int, int], size: float, colour: tuple[int, int, int]) -> None:
    """Dark text on a coloured tab whose bottom left is at `corner`."""
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    left, bottom = corner
    cv2.rectangle(picture, (left, bottom - height - below - 2), (left + width + 4, bottom), colour, cv2.FILLED)
    cv2.putText(picture, text, (left + 2, bottom - below), cv2.FONT_HERSHEY_SIMPLEX, size, (0, 0, 0), 1, cv2.LINE_AA)
