"""An accelerator is believed only once it has agreed with the CPU on known frames."""

import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from agent.errors import StomataError
from agent.vision.finder import Finder
from agent.vision.networks import SHIPPED, Networks
from agent.vision.reader import Reader
from agent.vision.sessions import providers_to_try

KNOWN_FRAMES = ("known-open.jpg", "known-closed.jpg")  # two drawn leaves: a provider may repeat its first answer
KNOWN_LENGTH_PX = 48
SCORE_TOLERANCE, OPENNESS_TOLERANCE = 0.1, 0.03  # mean differences; INT8 against float gives about a fifth of these


@dataclass(frozen=True)
class ProviderCheck:
    provider: str
    milliseconds: float | None  # for one known frame
    problem: str | None


def best_networks(model: Path | None, wanted: str, cache_dir: Path | None) -> tuple[Networks, list[str]]:
    """The networks on the best provider that passes, and why each better one did not."""
    reference = Networks.load(model, "cpu", None)
    failures: list[str] = []
    for provider in providers_to_try(wanted):
        try:
            return reference if provider == "cpu" else _proven(model, provider, cache_dir, reference), failures
        except StomataError as error:
            failures.append(str(error))
    raise StomataError(failures[-1])


def compare_providers(model: Path | None, cache_dir: Path | None) -> list[ProviderCheck]:
    reference, checks = Networks.load(model, "cpu", None), []
    for provider in providers_to_try("auto"):
        try:
            networks = _proven(model, provider, cache_dir, reference)
        except StomataError as error:
            checks.append(ProviderCheck(provider, None, str(error)))
            continue
        frame, began = _known_frames()[0], time.perf_counter()
        Reader(networks.reader).read(frame, Finder(networks.finder).survey(frame, 1).finds(0.5), KNOWN_LENGTH_PX)
        checks.append(ProviderCheck(provider, 1000 * (time.perf_counter() - began), None))
    return checks


def check_agreement(candidate: Networks, reference: Networks) -> None:
    for frame in _known_frames():
        surveys = [Finder(networks.finder).survey(frame, 1) for networks in (candidate, reference)]
        finds = surveys[1].finds(0.5)
        if not len(finds.scores):
            raise StomataError("the model finds no stomata on a known leaf, so no provider can be checked against it")
        ours, true = (survey.scores for survey in surveys)
        lit = ~(np.maximum(ours, true) < 0.3)  # written so that NaN counts
        pores = [Reader(networks.reader).read(frame, finds, KNOWN_LENGTH_PX) for networks in (candidate, reference)]
        errors = {
            "scores": np.abs(ours - true)[lit].mean() / SCORE_TOLERANCE,
            "boxes": np.abs(surveys[0].reach - surveys[1].reach)[lit].mean() / (0.05 * KNOWN_LENGTH_PX),
            "openness": np.abs(pores[0].openness - pores[1].openness).mean() / OPENNESS_TOLERANCE,
        }
        if wrong := [name for name, error in errors.items() if not error <= 1]:
            raise StomataError(f"{candidate.provider} disagrees with the CPU on a known frame's {' and '.join(wrong)}")


def _proven(model: Path | None, provider: str, cache_dir: Path | None, reference: Networks) -> Networks:
    networks = Networks.load(model, provider, cache_dir)
    check_agreement(networks, reference)
    return networks


@cache
def _known_frames() -> list[np.ndarray]:
    return [np.asarray(cv2.imread(str(SHIPPED / name), cv2.IMREAD_GRAYSCALE)) for name in KNOWN_FRAMES]
