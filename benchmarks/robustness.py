"""How the model holds up in dim light, out of focus, at low magnification and with no leaf at all.

python benchmarks/robustness.py DATA [MODEL]    # DATA holds val/ and unseen/
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np

from agent.core.analysis import Analysis
from agent.simulation.drawing.leafless import leafless
from agent.teaching.label_import import read_labels
from agent.teaching.labels import LabelledFrame
from agent.training.evaluation.metrics import Evaluation
from agent.vision.analyser import Analyser
from agent.vision.images import read_image

SENSOR_NOISES = (2, 3)  # grey levels in each colour, after dimming
BLURS = (0.01, 0.02, 0.03, 0.04, 0.06)  # Gaussian sigma, in stoma lengths
SHRINKS = (0.8, 0.65, 0.5, 0.4, 0.3)
rng = np.random.default_rng(0)


def dimmed(frame: np.ndarray, noise: float) -> np.ndarray:
    return np.clip(frame / 4 + rng.normal(0, noise, frame.shape), 0, 255).round().astype(np.uint8)


def moves(before: list[Analysis], after: list[Analysis]) -> list[float]:
    pairs = ((a.open_ratio, b.open_ratio) for a, b in zip(before, after, strict=True))
    return [b - a for a, b in pairs if a is not None and b is not None]


def describe(name: str, changes: list[float]) -> str:
    if not changes:
        return f"  {name:12} all refused"
    sizes = np.abs(changes)
    return (
        f"  {name:12} {len(changes):2} ok; ratio moves {sizes.mean():.3f} on average ({fmean(changes):+.3f} signed), "
        f"{sizes.max():.2f} at most; {np.sum(sizes > 0.1001)} over 0.10"
    )


def finding(frames: list[LabelledFrame], analyses: list[Analysis]) -> str:
    figures = Evaluation([(f, a.stomata) for f, a in zip(frames, analyses, strict=True)], 0).figures()
    return f"F1 {figures['f1']:.3f}" if figures["f1"] else f"recall {figures['recall']:.3f}"


def spoil(analyser: Analyser, labels: Path) -> None:
    frames = read_labels(labels)
    pictures = [read_image(frame.path) for frame in frames]
    plain = [analyser.analyse(picture) for picture in pictures]
    ok = [(picture, a) for picture, a in zip(pictures, plain, strict=True) if a.open_ratio is not None]
    print(f"{labels.parent.name}: {len(ok)} of {len(frames)} ok; {finding(frames, plain)}")
    for noise in SENSOR_NOISES:
        dim = [analyser.analyse(dimmed(picture, noise)) for picture in pictures]
        print(f"{describe(f'dim, noise {noise}', moves(plain, dim))}; {finding(frames, dim)}")
    ok = ok[:: 1 + len(ok) // 13]
    for blur in BLURS:
        after = [analyser.analyse(cv2.GaussianBlur(p, (0, 0), blur * (a.stoma_px or 0))) for p, a in ok]
        print(describe(f"blur {blur}", moves([a for _, a in ok], after)))
    for zoom in SHRINKS:
        after = [analyser.analyse(cv2.resize(p, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)) for p, _ in ok]
        print(describe(f"size {zoom}", moves([a for _, a in ok], after)))


def empty_frames(data: Path) -> Iterator[np.ndarray]:
    yield from (np.full((480, 640, 3), level, np.uint8) for level in (0, 40, 128, 220, 255))
    for grain in (1, 2, 4, 8, 16, 32):
        for deviation in (4, 15, 60):
            coarse = rng.normal(128, deviation, (928 // grain, 1248 // grain, 3)).clip(0, 255).astype(np.uint8)
            yield cv2.resize(coarse, (1248, 928), interpolation=cv2.INTER_CUBIC)
    yield from (leafless(seed, (1248, 928)) for seed in range(100))
    yield read_image(data / "unseen" / "stage-micrometer.jpg")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    analyser = Analyser(Path(sys.argv[2]) if len(sys.argv) > 2 else None)
    for labels in [*sorted(data.glob("val/*/labels.json")), *sorted(data.glob("unseen/*/labels.json"))]:
        spoil(analyser, labels)
    print("no leaf:", dict(Counter(analyser.analyse(frame).status.value for frame in empty_frames(data))))
