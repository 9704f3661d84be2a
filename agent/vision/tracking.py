"""Follows stomata from frame to frame by their pattern, which no change of light or pore disturbs.

Points are complex numbers, so that a turn and a shift are `turn * point + shift`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from agent.core.analysis import Stoma

TURNS = np.exp(1j * np.radians([0, 2, -2, 4, -4, 6, -6, 8, -8]))
VOTERS = 40
SAME_STOMA = 0.35  # in stoma lengths
FEWEST_TO_JUDGE = 8
PATIENCE = 6  # frames that a stoma may stay unseen, for each time that it was seen,
LONGEST_ABSENCE = 1000  # up to this many


@dataclass(frozen=True)
class Tracks:
    ids: tuple[int | None, ...]  # one for each stoma given
    same_leaf: bool | None  # None when the frames show too little to tell
    drift_px: float | None  # how far the middle of the frame has moved since the last one followed


class Tracker:
    def __init__(self, state: dict | None = None) -> None:
        state = state or {"next_id": 1, "known": []}
        self._next_id = state["next_id"]
        known = np.reshape(state["known"], (-1, 4))
        self._ids, self._credit = known[:, 0].astype(int), known[:, 1].astype(int)
        self._points = known[:, 2] + 1j * known[:, 3]

    def state(self) -> dict:
        columns = self._ids, self._credit, self._points.real.round(1), self._points.imag.round(1)
        return {"next_id": self._next_id, "known": list(map(list, zip(*(c.tolist() for c in columns), strict=True)))}

    def follow(self, frame_size: tuple[int, int], stomata: Sequence[Stoma]) -> Tracks:
        """A frame that matches nothing, although it shows enough, starts the count afresh."""
        if len(stomata) < FEWEST_TO_JUDGE // 2:
            return Tracks((None,) * len(stomata), None, None)
        boxes = np.array([stoma.box for stoma in stomata])
        points = (boxes[:, 0] + boxes[:, 2] + 1j * (boxes[:, 1] + boxes[:, 3])) / 2
        radius = SAME_STOMA * float(np.median((boxes[:, 2:] - boxes[:, :2]).max(1)))
        middle = complex(*frame_size) / 2
        if len(self._points):
            turn, shift = _align(self._points, points, middle, radius)
            moved = turn * self._points + shift
            known, seen = _pairs(moved, points, radius)
            if _convincing(np.abs(moved[known] - points[seen]) / radius, min(len(points), len(moved))):
                self._points = moved
                return Tracks(self._update(points, known, seen), True, float(abs(turn * middle + shift - middle)))
            if len(points) < FEWEST_TO_JUDGE <= len(moved):
                return Tracks((None,) * len(stomata), None, None)
        same_leaf = False if min(len(points), len(self._points)) >= FEWEST_TO_JUDGE else None
        self._credit[:] = 0
        return Tracks(self._update(points, np.zeros(0, int), np.zeros(0, int)), same_leaf, None)

    def _update(self, points: np.ndarray, known: np.ndarray, seen: np.ndarray) -> tuple[int, ...]:
        new = np.setdiff1d(np.arange(len(points)), seen)
        ids = np.empty(len(points), int)
        ids[seen], ids[new] = self._ids[known], self._next_id + np.arange(len(new))
        self._next_id += len(new)
        self._points[known] = (self._points[known] + points[seen]) / 2
        self._credit -= 1
        self._credit[known] = np.minimum(LONGEST_ABSENCE, self._credit[known] + PATIENCE)
        kept = self._credit > 0
        self._ids, self._points = np.append(self._ids[kept], ids[new]), np.append(self._points[kept], points[new])
        self._credit = np.append(self._credit[kept], np.full(len(new), PATIENCE))
        return tuple(ids.tolist())


def _align(before: np.ndarray, after: np.ndarray, middle: complex, radius: float) -> tuple[complex, complex]:
    """Every pairing votes for a shift at each turn. The winners are refined, and the best fit is taken."""
    voters = after[np.argsort(np.abs(after - middle))[:VOTERS]]
    guesses = [(1 + 0j, 0j)]
    for turn in TURNS:
        shifts = (voters[:, None] - turn * before).ravel()
        for offset in (0, 0.5 + 0.5j):  # two grids, since a crowd may straddle the lines of one
            cells = np.round(shifts / (2 * radius) + offset)
            values, counts = np.unique(cells, return_counts=True)
            guesses.append((turn, shifts[cells == values[counts.argmax()]].mean()))
    turn, shift = max((_refine(before, voters, *guess, radius) for guess in guesses), key=lambda fit: fit[0])[1:]
    return _refine(before, after, turn, shift, radius)[1:]


def _refine(
    before: np.ndarray, after: np.ndarray, turn: complex, shift: complex, radius: float
) -> tuple[float, complex, complex]:
    for tolerance in (2 * radius, radius, radius):
        known, seen = _pairs(turn * before + shift, after, tolerance)
        if len(known) < 3:
            return 0.0, turn, shift
        old, new = before[known], after[seen]
        turn = np.exp(1j * np.angle(np.vdot(old - old.mean(), new - new.mean())))
        shift = new.mean() - turn * old.mean()
    return _closeness(np.abs(turn * old + shift - new) / radius), turn, shift


def _pairs(known: np.ndarray, seen: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The indices of points that are each other's nearest."""
    nearest, each = _nearest(known, seen), np.arange(len(seen))
    paired = (_nearest(seen, known[nearest]) == each) & (np.abs(seen - known[nearest]) < tolerance)
    return nearest[paired], each[paired]


def _nearest(among: np.ndarray, to: np.ndarray) -> np.ndarray:
    """Keeps no table of all distances, which for a wide field's thousands of stomata would fill the memory."""
    asked, offered = (points.astype(np.complex64).view(np.float32).reshape(-1, 2) for points in (to, among))
    return cv2.batchDistance(asked, offered, cv2.CV_32F, K=1)[1][:, 0]


def _closeness(misfits: np.ndarray) -> float:
    """Counts pairs; loose ones, as chance makes them, count for less."""
    return float(np.sum(np.maximum(0, 1 - misfits)))


def _convincing(misfits: np.ndarray, possible: int) -> bool:
    """Some shift and turn always pairs a few stomata of two different leaves."""
    return _closeness(misfits) >= min(0.75 * possible, 3 + 0.27 * possible)
