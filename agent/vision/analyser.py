"""Find, read, and then decide whether the frame deserves a ratio."""

import copy
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median  # numpy's imports all of numpy.ma

import numpy as np

from agent.core.analysis import Analysis, State, Status, Stoma
from agent.core.errors import StomataError
from agent.vision import quality, scale
from agent.vision.detector import Detector
from agent.vision.finder import Detections, Finder
from agent.vision.lesson import Lesson
from agent.vision.networks import Networks, short_hash
from agent.vision.reader import Reader, grade
from agent.vision.selftest import best_networks

SHORTEST_READABLE_PX = 24
# In stoma lengths. A frame is refused, by its median stoma, well before single stomata drop out and skew its ratio.
BLURRIEST_STOMA, BLURRIEST_FRAME = 0.045, 0.028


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
        if lesson:
            try:
                self._apply(lesson.read_bytes())
            except (OSError, StomataError) as error:  # measuring goes on, in a series of its own
                failures.append(f"running untaught: {error}")
        self.fallback = "; ".join(failures) or None

    @property
    def finder(self) -> Finder:
        """For teaching, which needs the features behind its scores."""
        if isinstance(self._locator, Detector):
            raise StomataError("A YOLO export cannot be taught: export the labels and train it again on them")
        return self._locator

    def taught(self, lesson: bytes | None) -> "Analyser":
        """A copy with this lesson, or none, in place of its own. It shares the loaded networks."""
        analyser = copy.copy(self)
        analyser._apply(lesson)
        return analyser

    def analyse(self, frame: np.ndarray, stoma_px: float | None = None) -> Analysis:
        """`stoma_px` comes from this camera's last analysis. Without it the result depends on the frame alone."""
        began = time.perf_counter()
        grey = quality.to_grey(frame)
        candidates, stoma_px = self._find(frame, grey, stoma_px)
        likely = candidates.above(scale.LIKELY)
        stomata, status = self._grade(grey, candidates.above(self.min_score), likely)
        if status is Status.NO_LEAF and quality.out_of_focus(grey):
            status = Status.BLURRED
        status = quality.exposure_fault(grey) or status
        brightness, sharpness = quality.brightness(grey), quality.sharpness(grey, without=likely.boxes)
        return Analysis(
            status,
            stomata,
            1000 * (time.perf_counter() - began),
            stoma_px,
            brightness,
            sharpness,
            len(stomata) / grey.size if status is Status.OK else None,
        )

    def _apply(self, saved: bytes | None) -> None:
        lesson = Lesson.from_bytes(saved) if saved is not None else Lesson(self.base_hash)
        if lesson.base_hash != self.base_hash:
            raise StomataError("the taught model belongs to another base model; teach again from the stored labels")
        network = self._networks.finder
        self._locator = network if isinstance(network, Detector) else Finder(network, lesson.finder)
        self.reader = Reader(self._networks.reader, lesson.reader)
        self.model_hash = short_hash(saved) if saved else self.base_hash

    def _find(self, frame: np.ndarray, grey: np.ndarray, stoma_px: float | None) -> tuple[Detections, float | None]:
        lowest = min(self.min_score, scale.LIKELY)
        if isinstance(self._locator, Detector):
            finds = self._locator.detect(frame, lowest)
            return finds, round(scale.typical_length(finds), 1) if len(finds.scores) else None
        return scale.find_at_scale(self._locator, grey, stoma_px, lowest)

    def _grade(self, grey: np.ndarray, finds: Detections, likely: Detections) -> tuple[tuple[Stoma, ...], Status]:
        if not len(finds.scores):
            return (), Status.NO_LEAF
        typical_px = scale.typical_length(likely if len(likely.scores) else finds)
        size = np.array(grey.shape[::-1])
        whole = _whole(finds, size, typical_px)
        openness, blur = np.zeros((2, len(whole)))
        if whole.any():  # the rest are unreadable whatever they show
            pores = self.reader.read(grey, Detections(finds.boxes[whole], finds.scores[whole]), typical_px)
            openness[whole], blur[whole] = pores.openness, pores.blur
        large = np.sqrt(finds.lengths * typical_px) >= 0.85 * SHORTEST_READABLE_PX
        stated = finds.states or (None,) * len(finds.scores)  # a detector's word stands, unless the frame is refused
        sharp = (blur <= BLURRIEST_STOMA) | [state is not None for state in stated]
        readable = whole & large & sharp & (typical_px >= SHORTEST_READABLE_PX)
        boxes = finds.boxes.clip(0, np.tile(size, 2)).round(1)
        measures = (column.tolist() for column in (boxes, finds.scores, openness, readable))
        stomata = tuple(map(_stoma, stated, *measures))

        evidence, judged = scale.evidence(likely), whole & (finds.scores >= scale.LIKELY)
        if evidence < scale.CONVINCING / 2 or not judged.any():
            return stomata, Status.NO_LEAF
        if typical_px < SHORTEST_READABLE_PX:
            return stomata, Status.TOO_SMALL
        if median(blur[judged].tolist()) > BLURRIEST_FRAME:
            return stomata, Status.BLURRED
        enough = evidence >= scale.CONVINCING and (readable & judged).sum() >= self.min_readable
        return stomata, Status.OK if enough else Status.TOO_FEW


def _whole(finds: Detections, size: np.ndarray, typical_px: float) -> np.ndarray:
    """The finder ends a box at the frame's edge, so one that touches it and is short has been cut."""
    starts, ends = finds.boxes[:, :2], finds.boxes[:, 2:]
    touching = np.minimum(starts, size - ends) < 3 + 0.04 * typical_px
    return ~(touching & (ends - starts < 0.85 * typical_px)).any(1)


def _stoma(stated: State | None, box: list[float], score: float, openness: float, readable: bool) -> Stoma:
    left, top, right, bottom = box
    openness = round(openness, 4)  # before grading, so that the two agree as printed
    state = (stated or grade(openness)) if readable else State.UNREADABLE
    return Stoma((left, top, right, bottom), round(score, 3), state, openness if readable and not stated else None)
