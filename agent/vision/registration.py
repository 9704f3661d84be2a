"""Lays one frame of a leaf over another by the texture of its tissue. Leaves drift, turn and stretch."""

from collections.abc import Iterator

import cv2
import numpy as np

from agent.vision.images import resize

THUMBNAIL_PIXELS = 50_000
TURNS_DEG = 0, 3, -3, 6, -6, 9, -9, 12, -12
SURE, ENOUGH = 0.7, 0.45  # correlations of the textures
LEAST_OVERLAP, MOST_STRETCH = 0.3, 1.15
_STILL = np.eye(2, 3)


def thumbnail(grey: np.ndarray) -> np.ndarray:
    """Small, and of even contrast all over, so that neither the light nor a burnt-in date has a say."""
    zoom = min(1.0, (THUMBNAIL_PIXELS / grey.size) ** 0.5)
    small = resize(grey, *(max(1, round(side * zoom / 16)) * 16 for side in grey.shape[::-1])).astype(np.float32)
    detail = cv2.GaussianBlur(small, (3, 3), 0) - cv2.blur(small, (9, 9))
    return cv2.convertScaleAbs((detail / (cv2.blur(np.abs(detail), (21, 21)) + 0.3)).clip(-3, 3), None, 40, 128)


def register(before: np.ndarray, after: np.ndarray, size: tuple[int, ...]) -> np.ndarray | None:
    """From the thumbnails of two frames of this size: the 2×3 matrix from the first's pixels to the second's."""
    best, found = ENOUGH, None
    for guess in _guesses(before, after):
        move = _refine(before, after, guess)
        if move is not None and (likeness := _likeness(before, after, move)) > best:
            best, found = likeness, move
        if best >= SURE:
            break
    if found is None:
        return None
    across, down = np.divide(size, after.shape[::-1])
    to_frame = np.array([[across, 0, across / 2], [0, down, down / 2], [0, 0, 1]])
    return to_frame[:2, :2] @ found @ np.linalg.inv(to_frame) + [[0, 0, across / 2], [0, 0, down / 2]]


def _guesses(before: np.ndarray, after: np.ndarray) -> Iterator[np.ndarray]:
    """The cheapest first. Of the turns, only the one whose shift stands out most is worth refining."""
    yield _STILL
    first, second = (cv2.pyrDown(each).astype(np.float32) - 128 for each in (before, after))
    size = first.shape[::-1]

    def shifted(degrees: float) -> tuple[float, np.ndarray]:
        turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, 1)
        shift, strength = cv2.phaseCorrelate(cv2.warpAffine(first, turn, size), second)
        turn[:, 2] = 2 * (turn[:, 2] + shift)
        return strength, turn

    yield shifted(TURNS_DEG[0])[1]
    yield max(map(shifted, TURNS_DEG[1:]), key=lambda each: each[0])[1]


def _refine(before: np.ndarray, after: np.ndarray, guess: np.ndarray) -> np.ndarray | None:
    rows, columns = after.shape
    grid = np.mgrid[0.1:0.9:7j, 0.1:0.9:5j].reshape(2, -1).T * (columns, rows)
    points = grid.astype(np.float32)
    guessed = before if guess is _STILL else cv2.warpAffine(before, guess, (columns, rows), borderValue=128)
    moved, followed, _ = cv2.calcOpticalFlowPyrLK(guessed, after, points, points.copy(), winSize=(17, 17), maxLevel=1)
    if (kept := followed[:, 0] == 1).sum() < 6:
        return None
    rest = cv2.estimateAffine2D(points[kept], moved[kept], ransacReprojThreshold=1.5, maxIters=100)[0]
    if rest is None or not np.isfinite(rest).all():
        return None
    move = rest @ np.vstack([guess, [0, 0, 1]])
    stretch = np.linalg.svd(move[:, :2], compute_uv=False)
    return move if stretch[1] > 1 / MOST_STRETCH and stretch[0] < MOST_STRETCH else None


def _likeness(before: np.ndarray, after: np.ndarray, move: np.ndarray) -> float:
    """In the direction in which they agree least: any two grass leaves can be laid so that their stripes agree."""
    moved = cv2.warpAffine(before, move, after.shape[::-1])
    shared = cv2.erode(moved, np.ones((3, 3))) >= 8  # which no thumbnail is below
    if shared.mean() < LEAST_OVERLAP:
        return 0.0
    mask = shared[::2, ::2].astype(np.float32)
    ours, theirs = (
        np.stack([mask * part[::2, ::2] for part in cv2.spatialGradient(each)]).reshape(2, -1)
        for each in (moved, after)
    )
    agreement, spread = ours @ theirs.T, ours @ ours.T + theirs @ theirs.T + np.eye(2)
    return float(np.linalg.eigvals(np.linalg.solve(spread, agreement + agreement.T)).real.min())
