"""Finds how long the stomata in a frame are, by asking the finder at several magnifications."""

import numpy as np

from agent.vision.finder import Finder, Finds, Survey

GUESSES_PX = (24, 42, 74, 130, 228)
SHORTEST_PX, LONGEST_PX = 20, 320  # shorter stomata are surveyed as if this long, which bounds the work
COARSEST, FINEST = 32, 56  # working pixels per stoma length
PIXEL_BUDGET = 400_000
GLANCE = (576, 768)  # working pixels looked at for each guess
LIKELY = 0.3  # finds below this score say nothing about scale
CONVINCING = 1.0  # the evidence of about three sure stomata
SETTLED, DRIFTED = 1.12, 1.25  # how far off a new scale, and a remembered one, may be


def survey_at_scale(finder: Finder, frame: np.ndarray, remembered_px: float | None) -> tuple[Survey, float | None]:
    """A survey of the frame, and the stoma length to remember, if the frame shows one."""
    if remembered_px:
        survey = finder.survey(frame, zoom_for(frame, remembered_px))
        finds = survey.finds(LIKELY)
        if evidence(finds) >= CONVINCING and _within(DRIFTED, scale_of(finds), remembered_px):
            return survey, remembered_px
    length = _search(finder, frame)
    for attempts_left in (2, 1, 0):
        survey = finder.survey(frame, zoom_for(frame, length))
        finds = survey.finds(LIKELY)
        if not attempts_left or not len(finds.scores) or _within(SETTLED, scale_of(finds), length):
            break
        length = scale_of(finds)
    return survey, length if evidence(finds) >= CONVINCING else remembered_px


def zoom_for(frame: np.ndarray, stoma_px: float) -> float:
    """Faint stomata show better when large, so a small field of view is surveyed more finely, at no more cost."""
    return float(np.clip((PIXEL_BUDGET / frame.size) ** 0.5, COARSEST / stoma_px, FINEST / stoma_px))


def evidence(finds: Finds) -> float:
    """One sure find outweighs dozens of doubtful ones."""
    return float(np.sum(finds.scores**4))


def typical_length(finds: Finds) -> float:
    """The median, with sure finds counting for more."""
    order = np.argsort(finds.lengths)
    weight = np.cumsum(finds.scores[order] ** 4)
    return float(finds.lengths[order][np.searchsorted(weight, weight[-1] / 2)])


def _search(finder: Finder, frame: np.ndarray) -> float:
    views = [_middle(frame, guess) for guess in GUESSES_PX]
    glances = [
        finder.survey(view, COARSEST / guess).finds(LIKELY) for view, guess in zip(views, GUESSES_PX, strict=True)
    ]
    if max(map(evidence, glances)) < CONVINCING:  # a vein or a droplet may fill the middle
        for n, guess in enumerate(GUESSES_PX):
            if views[n].shape != frame.shape:
                glances[n] = finder.survey(frame, COARSEST / guess).finds(LIKELY)
    best = max(glances, key=evidence)
    return scale_of(best)


def _middle(frame: np.ndarray, stoma_px: float) -> np.ndarray:
    rows, columns = (round(side * stoma_px / COARSEST) for side in GLANCE)
    top, left = max(0, (frame.shape[0] - rows) // 2), max(0, (frame.shape[1] - columns) // 2)
    return frame[top : top + rows, left : left + columns]


def scale_of(finds: Finds) -> float:
    if not len(finds.scores):
        return GUESSES_PX[2]
    return float(np.clip(round(typical_length(finds), 1), SHORTEST_PX, LONGEST_PX))


def _within(factor: float, a: float, b: float) -> bool:
    return max(a / b, b / a) <= factor
