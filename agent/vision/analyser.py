"""Find, read, and then decide whether the frame deserves a ratio."""

import hashlib
import time
from importlib.resources import files
from pathlib import Path

import numpy as np

from agent.errors import StomataError
from agent.findings import Analysis, State, Status, Stoma
from agent.vision import finder, quality, reader, scale
from agent.vision.finder import Finder, Finds
from agent.vision.reader import Reader
from agent.vision.sessions import Network, providers_to_try

SHIPPED = Path(str(files("agent") / "models"))
MIN_SCORE = 0.45
SHORTEST_READABLE_PX = 24
BLURRIEST_STOMA, BLURRIEST_FRAME = 0.045, 0.036  # in stoma lengths; a frame is judged by its median stoma
EDGE_CLEARANCE = 0.33  # stoma lengths from the centre: the pore is then whole


class Analyser:
    def __init__(
        self,
        model: Path | None = None,
        *,
        min_score: float | None = None,
        provider: str = "auto",
        cache_dir: Path | None = None,
        min_readable: int = 5,
    ) -> None:
        """`model` is a finder's ONNX file or its folder. A `provider` other than "auto" is used or refused."""
        self.min_score, self.min_readable = MIN_SCORE if min_score is None else min_score, min_readable
        finder_file, reader_file = model_files(model or SHIPPED)
        failures = []
        for self.provider in providers_to_try(provider):
            try:
                finding = Network(finder_file, finder.INPUT, self.provider, cache_dir)
                reading = Network(reader_file, reader.INPUT, self.provider, cache_dir)
                break
            except StomataError as error:
                failures.append(str(error))
        else:
            raise StomataError(failures[-1])
        self.fallback = "; ".join(failures) or None
        self.model_hash = hashlib.sha256((finding.hash + reading.hash).encode()).hexdigest()[:12]
        self.finder, self.reader = Finder(finding), Reader(reading)

    def analyse(self, frame: np.ndarray, stoma_px: float | None = None) -> Analysis:
        """`stoma_px` comes from this camera's last analysis. Without it the result depends on the frame alone."""
        began = time.perf_counter()
        grey = quality.to_grey(frame)
        survey, stoma_px = scale.survey_at_scale(self.finder, grey, stoma_px)
        candidates = survey.finds(min(self.min_score, scale.LIKELY))
        stomata, status = self._grade(grey, candidates.above(self.min_score), candidates.above(scale.LIKELY))
        status = quality.exposure_fault(grey) or status
        brightness, sharpness = quality.brightness(grey), quality.sharpness(grey)
        return Analysis(status, stomata, 1000 * (time.perf_counter() - began), stoma_px, brightness, sharpness)

    def _grade(self, grey: np.ndarray, finds: Finds, likely: Finds) -> tuple[tuple[Stoma, ...], Status]:
        if not len(finds.scores):
            return (), Status.NO_LEAF
        typical_px = scale.typical_length(likely if len(likely.scores) else finds)
        pores = self.reader.read(grey, finds, typical_px)
        size = np.array(grey.shape[::-1])
        centres = (finds.boxes[:, :2] + finds.boxes[:, 2:]) / 2
        whole = np.minimum(centres, size - centres).min(1) > EDGE_CLEARANCE * typical_px
        readable = (
            whole & (pores.blur <= BLURRIEST_STOMA) & (np.sqrt(finds.lengths * typical_px) >= SHORTEST_READABLE_PX)
        )
        boxes = finds.boxes.clip(0, np.tile(size, 2))
        stomata = tuple(map(_stoma, boxes.tolist(), finds.scores.tolist(), pores.openness.tolist(), readable.tolist()))

        if scale.evidence(likely) < scale.CONVINCING:
            return stomata, Status.TOO_FEW if scale.evidence(likely) > scale.CONVINCING / 4 else Status.NO_LEAF
        if typical_px < SHORTEST_READABLE_PX:
            return stomata, Status.TOO_SMALL
        if np.median(pores.blur[finds.scores >= scale.LIKELY]) > BLURRIEST_FRAME:
            return stomata, Status.BLURRED
        return stomata, Status.OK if readable.sum() >= self.min_readable else Status.TOO_FEW


def model_files(model: Path) -> tuple[Path, Path]:
    """A finder, and the reader that lies beside it under the matching name."""
    finder_file = model / "finder.onnx" if model.is_dir() else model
    if not finder_file.is_file():
        raise StomataError(f"{finder_file}: no such model file")
    if "finder" not in finder_file.name:
        raise StomataError(f"{finder_file}: expected the finder.onnx that `stomata train` writes, with its reader.onnx")
    return finder_file, finder_file.with_name(finder_file.name.replace("finder", "reader"))


def _stoma(box: list[float], score: float, openness: float, readable: bool) -> Stoma:
    left, top, right, bottom = (round(edge, 1) for edge in box)
    openness = round(openness, 4)  # before grading, so that the two agree as printed
    state = reader.grade(openness) if readable else State.UNREADABLE
    return Stoma((left, top, right, bottom), round(score, 3), state, openness if readable else None)
