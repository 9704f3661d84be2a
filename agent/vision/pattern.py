"""Recognises a leaf by the pattern of its stomata, which no change of light, focus or pore disturbs.

Points are complex numbers, so that a turn and a shift are `turn * point + shift`.
"""

import cv2
import numpy as np

TURNS = np.exp(1j * np.radians([0, 2, -2, 4, -4, 6, -6, 8, -8]))
VOTERS = 40
FEWEST = 4


def match_pattern(known: np.ndarray, seen: np.ndarray, radius: float) -> np.ndarray | None:
    """The 2×3 matrix that lays the `known` stomata over those `seen`, each within `radius`, if they are one leaf's."""
    if min(len(known), len(seen)) < FEWEST:
        return None
    turn, shift = _align(known, seen, seen.mean(), radius)
    moved = turn * known + shift
    old, new = pairs(moved, seen, radius)
    if not _convincing(np.abs(moved[old] - seen[new]) / radius, min(len(seen), len(known))):
        return None
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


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
        known, seen = pairs(turn * before + shift, after, tolerance)
        if len(known) < 3:
            return 0.0, turn, shift
        old, new = before[known], after[seen]
        turn = np.exp(1j * np.angle(np.vdot(old - old.mean(), new - new.mean())))
        shift = new.mean() - turn * old.mean()
    return _closeness(np.abs(turn * old + shift - new) / radius), turn, shift


def pairs(known: np.ndarray, seen: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The indices of points that are each other's nearest."""
    if not len(known) or not len(seen):
        return np.zeros(0, int), np.zeros(0, int)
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
