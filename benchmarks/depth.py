"""What depth synthesis gains on a tilted leaf. The focus sweeps are simulated, of drawn leaves and of real frames.

Run from the repository's root: python -m benchmarks.depth [DATA]    # DATA holds val/
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median

import numpy as np

from agent.core.analysis import Analysis
from agent.simulation.leaf import Leaf, Specimen
from agent.teaching.label_import import read_labels
from agent.teaching.labels import Label, LabelledFrame
from agent.training.evaluation.metrics import Evaluation
from agent.vision.analyser import Analyser
from agent.vision.depth import merge
from agent.vision.images import read_image
from tests.support.planes import focal_planes

PLANES = 7
STEP = 0.03  # blur for each step of focus, in stoma lengths
LEAVES = 10
Scene = tuple[np.ndarray, LabelledFrame, float | None]  # a sharp picture, its labels and its true open ratio


def drawn() -> Iterator[Scene]:
    for seed, open_share in enumerate(np.linspace(0.15, 0.85, LEAVES)):
        leaf = Leaf(seed, specimen=Specimen(species=seed, tilt=0, grain=0, jpeg_quality=100))
        rng = np.random.default_rng(seed)
        picture, truth = leaf.draw([rng.uniform(0.14, 0.45) if rng.random() < open_share else 0 for _ in leaf.sites])
        squares = [np.tile([s.x, s.y], 2) + s.length_px * np.array([-0.5, -0.5, 0.5, 0.5]) for s in truth]
        labels = tuple(Label(tuple(square.tolist())) for square in squares)
        yield picture, LabelledFrame(Path(), labels), fmean(s.openness > 0 for s in truth)


def real(labels: Path) -> Iterator[Scene]:
    for frame in read_labels(labels)[:LEAVES]:
        yield read_image(frame.path), frame, None


def compare(name: str, scenes: Iterator[Scene], analyser: Analyser) -> None:
    """Without a true ratio, that of the untilted picture stands in."""
    results: dict[str, list[tuple[LabelledFrame, Analysis, float | None]]] = defaultdict(list)
    seconds = []
    for seed, (picture, labels, ratio) in enumerate(scenes):
        flat = analyser.analyse(picture)
        if flat.stoma_px is None:
            continue
        planes = focal_planes(picture, PLANES, STEP * flat.stoma_px, seed)
        began = time.perf_counter()
        merged = merge(PLANES, planes.__getitem__, PLANES // 2).frame
        seconds.append(time.perf_counter() - began)
        # With no breathing or drift, so that the labels fit every plane.
        singles = map(analyser.analyse, focal_planes(picture, PLANES, STEP * flat.stoma_px, seed, motion=0))
        best = max(singles, key=lambda single: (single.open_ratio is not None, single.open + single.closed))
        for kind, analysis in {"untilted": flat, "best plane": best, "merged": analyser.analyse(merged)}.items():
            results[kind].append((labels, analysis, flat.open_ratio if ratio is None else ratio))
    print(f"{name}: {len(seconds)} sweeps of {PLANES} planes, merged in {median(seconds):.2f} s each")
    for kind, rows in results.items():
        f1 = Evaluation([(labels, analysis.stomata) for labels, analysis, _ in rows], 0).figures()["f1"]
        # Refused frames count too, or single planes would hardly have a figure.
        errors = [a.open / (a.open + a.closed) - true for _, a, true in rows if a.open + a.closed and true is not None]
        error = f"{np.abs(errors).mean():.3f} ({fmean(errors):+.3f} signed)" if errors else "-"
        print(
            f"  {kind:11}{sum(a.open_ratio is not None for _, a, _ in rows):3} ok; "
            f"{fmean(a.open + a.closed for _, a, _ in rows):5.1f} readable; F1 {f1:.3f}; ratio error {error}"
        )


if __name__ == "__main__":
    analyser = Analyser()
    compare("drawn", drawn(), analyser)
    for data in sys.argv[1:]:
        for source in ("val/arabidopsis-imprint", "val/wheat-imprint"):
            compare(source, real(Path(data, source, "labels.json")), analyser)
