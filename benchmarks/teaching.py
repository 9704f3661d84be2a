"""What teaching achieves on sources that the model was not trained on, and how long it takes."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from agent.teaching.fitting import teach
from agent.teaching.label_export import write_coco
from agent.teaching.label_import import read_folder
from agent.teaching.labels import LabelledFrame
from agent.training.evaluation.metrics import Evaluation
from agent.vision.analyser import Analyser
from agent.vision.images import read_image
from benchmarks.timing import row, stomata, timed
from tests.support.commands import write_config

GAP = 2  # frames left out on each side of the taught ones, since neighbours overlap


def trial(analyser: Analyser, taught: list[LabelledFrame], others: list[LabelledFrame], figure: str) -> list[float]:
    outcome = teach(analyser, taught)
    figures = []
    for model in (analyser, analyser.taught(outcome.lesson)):
        results = [(frame, model.analyse(read_image(frame.path)).stomata) for frame in others]
        figures.append(Evaluation(results, 0).figures()[figure] or 0.0)
    verdict = "kept" if outcome.lesson else "not kept"
    print(f"  from {taught[0].path.name}: {figures[0]:.3f} to {figures[1]:.3f}, {verdict}")
    return figures


def sixty_labels(frames: list[LabelledFrame], start: int) -> tuple[list[LabelledFrame], list[LabelledFrame]]:
    ring, taught, left = frames[start:] + frames[:start], [], 60
    while left:
        frame = ring.pop(0)
        taught.append(replace(frame, labels=frame.labels[:left]))
        left -= len(taught[-1].labels)
    return taught, ring[GAP:-GAP]


def time_teaching(frames: list[LabelledFrame], count: int, folder: Path) -> None:
    copies = []
    for n in range(count):
        frame = frames[n % len(frames)]
        path = folder / f"{n}{frame.path.suffix}"
        path.write_bytes(frame.path.read_bytes() + b"%d" % n)  # or an import takes it for the same picture
        copies.append(replace(frame, path=path))
    write_coco(copies, folder / "labels")
    command = "teach", "--config", write_config(folder, port=1)  # it connects to no broker
    row(f"`stomata teach --labels`, {count} frames", timed(stomata, *command, "--labels", folder / "labels", runs=1))
    row(f"`stomata teach` again, {count} frames", timed(stomata, *command, runs=1))


if __name__ == "__main__":
    analyser, unseen = Analyser(), Path(sys.argv[1]) / "unseen"
    print("barley-leaf, 5 frames: F1 on the others")
    barley = read_folder(unseen / "barley-leaf")
    runs = [trial(analyser, barley[n : n + 5], barley[:n] + barley[n + 5 :], "f1") for n in range(0, 28, 7)]
    print("  mean", np.mean(runs, 0).round(3))
    print("stained-peel, 60 labels: open/closed accuracy on frames that do not overlap them")
    peel = read_folder(unseen / "stained-peel")
    runs = [trial(analyser, *sixty_labels(peel, n), "state_accuracy") for n in range(0, 44, 9)]
    print("  mean", np.mean(runs, 0).round(3), flush=True)
    imprints = read_folder(Path(sys.argv[1]) / "val/arabidopsis-imprint")
    for count in (5, 500):
        with tempfile.TemporaryDirectory() as scratch:
            time_teaching(imprints, count, Path(scratch))
