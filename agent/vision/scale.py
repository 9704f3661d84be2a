"""Finds how long the stomata in a frame are, by asking the finder at several magnifications."""

import cv2
import numpy as np

from agent.vision.finder import Detections, Finder, ScoreMap
from agent.vision.geometry import WORKING_LENGTH

GUESSES_PX = (24, 42, 74, 130, 228, 400)
SHORTEST_PX, LONGEST_PX = 20, 520  # shorter stomata are searched as if this long, which bounds the work
COARSEST, FINEST = 32, 56  # working pixels per stoma length
PIXEL_BUDGET = 400_000
PROBE = (576, 768)  # working pixels looked at for each guess
FEW = 18  # finds, below which the frame gets a second look
LIKELY = 0.3  # finds below this score say nothing about scale
CONVINCING = 1.0  # the evidence of about three sure stomata
BEYOND_DOUBT = 5.0  # so much is not found at a wrong scale
SETTLED, DRIFTED = 1.12, 1.25  # how far off a new scale, and a remembered one, may be


def find_at_scale(
    finder: Finder, frame: np.ndarray, remembered_px: float | None, min_score: float = LIKELY
) -> tuple[Detections, float | None]:
    """The finds down to a `min_score` of `LIKELY` or less, and the stoma length to remember, if the frame shows one."""
    maps: dict[float, ScoreMap] = {}

    def look(stoma_px: float) -> tuple[float, Detections]:
        wanted = zoom_for(frame, stoma_px)
        zoom = next((zoom for zoom in maps if _within(SETTLED, zoom, wanted)), wanted)
        if zoom not in maps:
            maps[zoom] = finder.score_map(frame, zoom)
        return zoom, maps[zoom].detections(LIKELY)

    def finds_at(zoom: float, likely: Detections) -> Detections:
        scores = maps[zoom]
        if 0 < len(likely.scores) < FEW:  # each then counts for much, and the reader has little to do
            scores = scores.steadied(finder.score_map(cv2.flip(frame, -1), zoom))
        return scores.detections(min_score)

    if remembered_px:
        zoom, likely = look(remembered_px)
        if evidence(likely) >= CONVINCING and _within(DRIFTED, scale_of(likely), remembered_px):
            return finds_at(zoom, likely), remembered_px
    # Most fields are near the zoom that fills the budget, and for those one look spares the search.
    _, likely = look(np.clip(WORKING_LENGTH / _budget_zoom(frame), SHORTEST_PX, LONGEST_PX))
    length = scale_of(likely) if evidence(likely) >= BEYOND_DOUBT else _search(finder, frame)
    for attempts_left in (2, 1, 0):
        zoom, likely = look(length)
        if not attempts_left or not len(likely.scores) or _within(SETTLED, scale_of(likely), length):
            break
        length = scale_of(likely)
    finds = finds_at(zoom, likely)
    return finds, length if evidence(finds.above(LIKELY)) >= CONVINCING else remembered_px


def zoom_for(frame: np.ndarray, stoma_px: float) -> float:
    """Faint stomata show better when large, so a small field of view is searched more finely, at no more cost."""
    return float(np.clip(_budget_zoom(frame), COARSEST / stoma_px, FINEST / stoma_px))


def evidence(finds: Detections) -> float:
    """One sure find outweighs dozens of doubtful ones."""
    return float(np.sum(finds.scores**4))


def typical_length(finds: Detections) -> float:
    """The median, with sure finds counting for more."""
    order = np.argsort(finds.lengths)
    weight = np.cumsum(finds.scores[order] ** 4)
    return float(finds.lengths[order][np.searchsorted(weight, weight[-1] / 2)])


def _budget_zoom(frame: np.ndarray) -> float:
    return (PIXEL_BUDGET / frame.size) ** 0.5


def _search(finder: Finder, frame: np.ndarray) -> float:
    def probe(view: np.ndarray, guess: float) -> Detections:
        zoom = np.clip(_budget_zoom(frame) / 2, COARSEST / guess, WORKING_LENGTH * 1.2 / guess)
        return finder.score_map(view, zoom).detections(LIKELY)

    views = [_middle(frame, guess) for guess in GUESSES_PX]
    probes = list(map(probe, views, GUESSES_PX))
    if max(map(evidence, probes)) < CONVINCING:  # a vein or a droplet may fill the middle
        for n, guess in enumerate(GUESSES_PX):
            if views[n].shape != frame.shape:
                probes[n] = probe(frame, guess)
    # A fine scale has many more places at which a papilla or a speck can pass for a stoma, so size counts too.
    return scale_of(max(probes, key=lambda found: np.sum(found.scores**6 * found.lengths**1.5)))


def _middle(frame: np.ndarray, stoma_px: float) -> np.ndarray:
    rows, columns = (round(side * stoma_px / COARSEST) for side in PROBE)
    top, left = max(0, (frame.shape[0] - rows) // 2), max(0, (frame.shape[1] - columns) // 2)
    return frame[top : top + rows, left : left + columns]


def scale_of(finds: Detections) -> float:
    if not len(finds.scores):
        return GUESSES_PX[2]
    return float(np.clip(round(typical_length(finds), 1), SHORTEST_PX, LONGEST_PX))


def _within(factor: float, a: float, b: float) -> bool:
    return max(a / b, b / a) <= factor
