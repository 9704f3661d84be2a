"""Lays one focal plane over another. Focusing changes the magnification, and a living leaf drifts meanwhile."""

from dataclasses import dataclass

import cv2
import numpy as np

from agent.vision.images import resize

SIDES = (192, 512)  # the longer side of a sketch, for the search and for the fit
ZOOMS = 1.02 ** np.arange(-4, 5)
FARTHEST = 0.15  # of the frame, in each direction
SAME_SCENE = 0.6  # correlation; other leaves gave up to 0.45, and the most blurred planes of one leaf over 0.85
_STEPS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3)


@dataclass(frozen=True)
class Sketch:
    """What is left of a plane when its fine detail, lighting and contrast are taken out."""

    size: tuple[int, int]  # of the plane
    coarse: np.ndarray
    fine: np.ndarray

    @classmethod
    def of(cls, grey: np.ndarray) -> "Sketch":
        size = grey.shape[1], grey.shape[0]
        coarse, fine = (_pattern(resize(grey, *(max(16, side * n // max(size)) for n in size))) for side in SIDES)
        return cls(size, coarse, fine)


def align(target: Sketch, plane: Sketch) -> np.ndarray | None:
    """The 3×3 matrix from the target's pixels to the plane's, or None if they do not show the same scene."""
    warp, likeness = _search(target.coarse, plane.coarse), []
    size = target.coarse.shape[::-1]
    for fixed, moving in (target.coarse, plane.coarse), (target.fine, plane.fine):
        guess, size = rescaled(warp, size, fixed.shape[::-1])[:2].astype(np.float32), fixed.shape[::-1]
        everywhere = np.ones(moving.shape, np.uint8)
        try:
            correlation, fit = cv2.findTransformECC(fixed, moving, guess, cv2.MOTION_AFFINE, _STEPS, everywhere, 1)
        except cv2.error:  # it diverged
            return None
        warp = np.vstack([fit, (0, 0, 1)])
        likeness.append(correlation)
        if likeness[0] < SAME_SCENE:
            return None
    return rescaled(warp, size, target.size)


def rescaled(warp: np.ndarray, size: tuple[int, ...], new_size: tuple[int, ...]) -> np.ndarray:
    """The same warp, between the same pictures resized."""
    across, down = np.divide(new_size, size)
    resizing = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
    return resizing @ warp @ np.linalg.inv(resizing)


def _search(target: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """Slides the middle of the target over the plane, at each magnification."""
    size = np.array(target.shape[::-1])
    margin = np.round(FARTHEST * size).astype(int)
    guesses = []
    for zoom in ZOOMS:
        corner = (size - 1) / 2 * (1 - 1 / zoom) + margin / zoom
        view = np.column_stack([np.eye(2) / zoom, corner])
        middle = cv2.warpAffine(
            target, view, (size - 2 * margin).tolist(), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        )
        _, likeness, _, found = cv2.minMaxLoc(cv2.matchTemplate(plane, middle, cv2.TM_CCORR))
        guesses.append((likeness, np.column_stack([np.eye(2) * zoom, found - corner * zoom])))
    return np.vstack([max(guesses, key=lambda guess: guess[0])[1], (0, 0, 1)])


def _pattern(small: np.ndarray) -> np.ndarray:
    """Even contrast, so that an eyepiece's rim, which all its pictures share, counts no more than the leaf."""
    picture = small.astype(np.float32)
    band = cv2.GaussianBlur(picture, (0, 0), 1) - cv2.GaussianBlur(picture, (0, 0), 3)
    return band / np.sqrt(cv2.blur(band * band, (15, 15)) + 0.05)
