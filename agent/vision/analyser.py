"""Finds the stomata in one frame, and measures their pores."""

import copy
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from agent.core.analysis import Analysis, Status
from agent.core.errors import StomataError
from agent.vision import grading, quality, scale
from agent.vision.burnt_in import in_captions
from agent.vision.detector import Detector
from agent.vision.finder import Detections, Finder
from agent.vision.lesson import Lesson, StaleLesson
from agent.vision.lit_field import LitField
from agent.vision.networks import Networks, short_hash
from agent.vision.reader import Pores, Reader
from agent.vision.selftest import best_networks

COUNTED = Status.OK, Status.UNRESOLVED, Status.TOO_SMALL, Status.TOO_FEW  # the stomata were seen, if not their pores
AS_SHARP, SHUT_LOOKS_BLURRED = 0.85, 0.015


class Analyser:
    def __init__(
        self,
        model: Path | None = None,
        *,
        classes: Sequence[str] | None = None,
        min_score: float | None = None,
        provider: str = "auto",
        cache_dir: Path | None = None,
        min_readable: int = 8,
        lesson: Path | None = None,
    ) -> None:
        """A `provider` other than "auto" is used or refused. Whatever is passed over is named in `fallback`."""
        self._networks, failures = best_networks(lambda on: Networks.load(model, on, cache_dir, classes), provider)
        self.provider, self.base_hash = self._networks.provider, self._networks.hash
        self._apply(None)
        self.min_score, self.min_readable = min_score or self._locator.min_score, min_readable
        self.stale_lesson = False  # it was learnt on another base model, and teaching again would replace it
        if lesson:
            try:
                self._apply(lesson.read_bytes())
            except (OSError, StomataError) as error:  # measuring goes on, in a series of its own
                failures.append(f"running untaught: {error}")
                self.stale_lesson = isinstance(error, StaleLesson) and isinstance(self._locator, Finder)
        self.fallback = "; ".join(failures) or None

    @property
    def finder(self) -> Finder:
        """For teaching, which needs the features behind its scores."""
        if isinstance(self._locator, Detector):
            raise StomataError("A YOLO export cannot be taught: export the labels and train it again on them")
        return self._locator

    @property
    def states_as_classes(self) -> bool:
        return isinstance(self._locator, Detector) and any(self._locator.states.values())

    def taught(self, lesson: bytes | None) -> "Analyser":
        """A copy with this lesson, or none, in place of its own. It shares the loaded networks."""
        analyser = copy.copy(self)
        analyser._apply(lesson)
        return analyser

    def analyse(self, frame: np.ndarray, stoma_px: float | None = None) -> Analysis:
        """One picture alone. `stoma_px`, from an earlier picture at this zoom, spares the search for scale."""
        began, grey = time.perf_counter(), quality.to_grey(frame)
        candidates, stoma_px = self.find(frame, grey, stoma_px)
        analysis = self.measure(frame, grey, candidates)[0]
        return replace(analysis, stoma_px=stoma_px, analysis_ms=1000 * (time.perf_counter() - began))

    def find(self, frame: np.ndarray, grey: np.ndarray, stoma_px: float | None) -> tuple[Detections, float | None]:
        """All that may be stomata, and their typical length if the frame shows it."""
        lowest = min(self.min_score, scale.LIKELY)
        if isinstance(self._locator, Detector):
            found = self._locator.detect(frame, lowest)
            return found, round(scale.typical_length(found), 1) if len(found.scores) else None
        found, stoma_px = scale.find_at_scale(self._locator, LitField(grey).without_surround(), stoma_px, lowest)
        return found.where(~in_captions(grey, found.centres)), stoma_px

    def measure(
        self,
        frame: np.ndarray,
        grey: np.ndarray,
        candidates: Detections,
        poses: np.ndarray | None = None,
        usual_sharpness: float | None = None,
    ) -> tuple[Analysis, Pores]:
        """Of the candidates that reach `min_score`. A followed leaf knows their pores' `poses`, and its sharpness."""
        size, kept = grey.shape[::-1], candidates.scores >= self.min_score
        found, likely = candidates.where(kept), candidates.above(scale.LIKELY)
        typical_px = scale.typical_length(likely if len(likely.scores) else found) if kept.any() else 1.0
        centres, axes = (found.centres, 0 * found.centres) if poses is None else poses[kept].T
        field = LitField(grey)
        whole = field.whole(found.boxes, typical_px)
        pores = self.reader.read(frame, centres[whole], found.lengths[whole], typical_px, axes[whole]).spread(whole)
        sharpness = quality.sharpness(grey, without=likely.boxes)
        # A shut stoma has little detail of its own. The tissue round it then shows that the focus has not changed.
        leeway = SHUT_LOOKS_BLURRED if usual_sharpness and sharpness >= AS_SHARP * usual_sharpness else 0
        stomata = grading.stomata_of(found, pores, whole, size, typical_px, leeway)
        judged = whole & (found.scores >= scale.LIKELY)
        evidence = scale.evidence(likely)
        status = grading.status_of(stomata, pores, judged, evidence, typical_px, self.min_readable, leeway)
        if status is Status.NO_LEAF and quality.out_of_focus(grey):
            status = Status.BLURRED
        status = quality.exposure_fault(grey) or status
        errors = pores.errors[[stoma.pore is not None for stoma in stomata]]
        analysis = Analysis(
            status,
            stomata,
            brightness=quality.brightness(grey),
            sharpness=sharpness,
            density_per_px2=field.density(found.boxes) if status in COUNTED else None,
            openness_error=float(np.linalg.norm(errors)) / len(errors) if len(errors) and status is Status.OK else None,
        )
        return analysis, pores

    def _apply(self, saved: bytes | None) -> None:
        lesson = Lesson.from_bytes(saved) if saved is not None else Lesson(self.base_hash)
        if lesson.base_hash != self.base_hash:
            raise StaleLesson("the taught model belongs to another base model; teach again from the stored labels")
        network = self._networks.finder
        self._locator = network if isinstance(network, Detector) else Finder(network, lesson.finder)
        self.reader = Reader(self._networks.reader, lesson.reader)
        self.model_hash = short_hash(saved) if saved else self.base_hash
