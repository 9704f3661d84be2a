"""An accelerator is believed only once it has agreed with the CPU on known frames."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from agent.core.errors import StomataError
from agent.vision.detector import Detector
from agent.vision.exports import Candidates
from agent.vision.finder import Detections, Finder
from agent.vision.networks import SHIPPED, Networks
from agent.vision.reader import Reader
from agent.vision.sessions import Network, providers_to_try

KNOWN_FRAMES = ("known-open.jpg", "known-closed.jpg")  # two drawn leaves: a provider may repeat its first answer
KNOWN_LENGTH_PX = 48
SCORE_TOLERANCE, OPENNESS_TOLERANCE = 0.1, 0.03  # mean differences; INT8 against float gives about a fifth of these
COMPARED, MISMATCH_TOLERANCE = 40, 0.2

Loader = Callable[[str], Networks]  # loads one model on the provider named


@dataclass(frozen=True)
class ProviderCheck:
    provider: str
    milliseconds: float | None  # for one known frame
    problem: str | None


def best_networks(load: Loader, wanted: str) -> tuple[Networks, list[str]]:
    """The networks on the best provider that passes, and why each better one did not."""
    reference = load("cpu")
    failures: list[str] = []
    for provider in providers_to_try(wanted):
        try:
            return reference if provider == "cpu" else _proven(load(provider), reference), failures
        except StomataError as error:
            failures.append(str(error))
    raise StomataError(failures[-1])


def compare_providers(load: Loader) -> list[ProviderCheck]:
    reference, checks = load("cpu"), []
    for provider in providers_to_try("auto"):
        try:
            networks = reference if provider == "cpu" else _proven(load(provider), reference)
        except StomataError as error:
            checks.append(ProviderCheck(provider, None, str(error)))
            continue
        frame, began = _known_frames()[0], time.perf_counter()
        if len((finds := _find(networks, frame)).scores):
            Reader(networks.reader).read(frame, finds.centres, finds.lengths, KNOWN_LENGTH_PX)
        checks.append(ProviderCheck(provider, 1000 * (time.perf_counter() - began), None))
    return checks


def check_agreement(candidate: Networks, reference: Networks) -> None:
    for frame in _known_frames():
        finds = _find(reference, frame)
        if not len(finds.scores):
            raise StomataError("the model finds no stomata on a known leaf, so no provider can be checked against it")
        pores = [
            Reader(networks.reader).read(frame, finds.centres, finds.lengths, KNOWN_LENGTH_PX)
            for networks in (candidate, reference)
        ]
        errors = _finding_errors(frame, candidate.finder, reference.finder)
        errors["openness"] = np.abs(pores[0].openness - pores[1].openness).mean() / OPENNESS_TOLERANCE
        if wrong := [name for name, error in errors.items() if not error <= 1]:
            raise StomataError(f"{candidate.provider} disagrees with the CPU on a known frame's {' and '.join(wrong)}")


def _proven(candidate: Networks, reference: Networks) -> Networks:
    check_agreement(candidate, reference)
    return candidate


def _find(networks: Networks, frame: np.ndarray) -> Detections:
    if not isinstance(networks.finder, Detector):
        return Finder(networks.finder).score_map(frame, 1).detections(0.5)
    # A grower's model may see nothing in a drawn leaf. Its faint guesses still show whether it computes alike.
    finds = networks.finder.detect(frame, 1e-6)
    return Detections(finds.boxes[:COMPARED], finds.scores[:COMPARED])


def _finding_errors(frame: np.ndarray, *finders: Network | Detector) -> dict[str, float]:
    """The first against the second, as shares of what is tolerated."""
    if detectors := [finder for finder in finders if isinstance(finder, Detector)]:
        return {"finds": _mismatch(*(detector.candidates(frame) for detector in detectors)) / MISMATCH_TOLERANCE}
    ours, true = (Finder(finder).score_map(frame, 1) for finder in finders if isinstance(finder, Network))
    lit = ~(np.maximum(ours.scores, true.scores) < 0.3)  # written so that NaN counts
    return {
        "scores": np.abs(ours.scores - true.scores)[lit].mean() / SCORE_TOLERANCE,
        "boxes": np.abs(ours.distances - true.distances)[lit].mean() / (0.05 * KNOWN_LENGTH_PX),
    }


def _mismatch(ours: Candidates, true: Candidates) -> float:
    """How far the best true candidates are from their likest of ours, in place, score and class."""
    best = np.argsort(-true.scores)[:COMPARED, None]
    best = best[true.scores[best[:, 0]] >= true.scores.max() / 2]  # or cells that hold nothing would dilute it
    lengths = np.ptp(true.boxes[best].reshape(-1, 1, 2, 2), axis=2).max(2).clip(1)
    apart = np.abs(ours.boxes - true.boxes[best]).mean(2) / lengths
    apart += np.abs(ours.scores - true.scores[best]) / true.scores.max() + (ours.classes != true.classes[best])
    return float(apart.min(1, initial=1).mean())


@cache
def _known_frames() -> list[np.ndarray]:
    return [np.asarray(cv2.imread(str(SHIPPED / name), cv2.IMREAD_GRAYSCALE)) for name in KNOWN_FRAMES]
