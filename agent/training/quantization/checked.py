"""Quantizes a grower's model, and compares the result with the original before it can be used."""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from agent.core.analysis import OPEN_STATES
from agent.core.errors import StomataError
from agent.teaching.matching import holds_centre
from agent.training.quantization.detectors import quantize_detector, spread
from agent.vision.detector import Detector
from agent.vision.finder import Detections
from agent.vision.images import read_image

SURE = 0.5  # finds near the limit come and go by chance
LEAST_AGREEMENT = 0.9


@dataclass(frozen=True)
class Comparison:
    agreeing: int
    sure: int  # finds of either model
    float_ms: float
    int8_ms: float

    @property
    def verdict(self) -> str:
        if not self.sure:
            return "Neither is sure of any stoma in these pictures, so they could not be compared."
        return (
            f"Of {self.sure} sure finds by either, the other has {self.agreeing / self.sure:.1%}, open or closed alike."
        )


def quantize_checked(source: Path, target: Path, pictures: Sequence[Path], classes: Sequence[str] | None) -> Comparison:
    original = Detector(source, classes, "cpu", None)
    try:
        with tempfile.TemporaryDirectory(prefix=".quantize-", dir=target.parent) as scratch:
            trial = Path(scratch, target.name)
            quantize_detector(source, trial, pictures)
            # Starting one later gives mostly other pictures than set the ranges, where there are enough.
            result = _compare(original, Detector(trial, classes, "cpu", None), spread(pictures[1:] or pictures, 20))
            if result.agreeing < LEAST_AGREEMENT * result.sure:
                raise StomataError(f"INT8 changes what this model says, so nothing was written. {result.verdict}")
            trial.rename(target)
    except OSError as error:
        raise StomataError(f"Cannot make {target}: {error.strerror}") from None
    except (RuntimeError, ValueError) as error:  # from onnx's converter, or the quantizer
        raise StomataError(f"{source} cannot be quantized: {error}") from None
    return result


def _compare(original: Detector, quantized: Detector, pictures: Sequence[Path]) -> Comparison:
    verdicts, times = [], []
    for frame in map(read_image, pictures):
        finds = []
        for detector in (original, quantized):
            began = time.perf_counter()
            finds.append(detector.detect(frame, detector.min_score))
            times.append(1000 * (time.perf_counter() - began))
        for one, other in (finds, finds[::-1]):
            others = _sides(other)
            verdicts += [
                any(side == same and holds_centre(box, place) for place, same in others)
                for box, side in _sides(one.above(SURE))
            ]
    return Comparison(sum(verdicts), len(verdicts), median(times[::2]), median(times[1::2]))


def _sides(finds: Detections) -> list[tuple]:
    return [(box, state in OPEN_STATES) for box, state in zip(finds.boxes.tolist(), finds.states, strict=True)]
