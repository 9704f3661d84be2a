"""The pictures of `stomata evaluate`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from agent.training.evaluation.metrics import Evaluation

LABELS = ("open", "closed", "no state", "none")
VERDICTS = ("open", "closed", "unreadable", "none")


def save_plots(evaluation: Evaluation, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    figures = {"confusion": _confusion(evaluation), "confidence": _confidence(evaluation)}
    if evaluation.exhaustive:
        figures["precision-recall"] = _precision_recall(evaluation)
    for name, figure in figures.items():
        figure.savefig(folder / f"{name}.png", dpi=120, bbox_inches="tight")


def _confusion(evaluation: Evaluation) -> Figure:
    table = evaluation.confusion()
    counts = np.array([[table[label, verdict] for verdict in VERDICTS] for label in LABELS])
    figure = Figure((5, 4.5))
    axes = figure.add_subplot(title="Confusion matrix", xlabel="Model", ylabel="Label")
    axes.imshow(counts, cmap="Blues")
    axes.set_xticks(range(len(VERDICTS)), [*VERDICTS[:-1], "missed"])
    axes.set_yticks(range(len(LABELS)), [*LABELS[:-1], "no stoma"])
    for (row, column), count in np.ndenumerate(counts):
        axes.text(column, row, str(count), ha="center", va="center", color="w" if count > counts.max() / 2 else "k")
    return figure


def _precision_recall(evaluation: Evaluation) -> Figure:
    curve, figure = evaluation.curve(), Figure((5, 4.5))
    axes = figure.add_subplot(
        title="Precision and recall", xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02)
    )
    axes.plot(curve.recall, curve.precision)
    return figure


def _confidence(evaluation: Evaluation) -> Figure:
    curve, figure = evaluation.curve(), Figure((5, 4.5))
    axes = figure.add_subplot(title="By confidence", xlabel="Lowest score kept", xlim=(0, 1), ylim=(0, 1.02))
    axes.plot(curve.scores, curve.recall, label="Recall")
    if evaluation.exhaustive:
        axes.plot(curve.scores, curve.precision, label="Precision")
        axes.plot(
            curve.scores, 2 * curve.precision * curve.recall / (curve.precision + curve.recall + 1e-9), label="F1"
        )
    axes.axvline(evaluation.min_score, color="grey", linestyle=":", label="In use")
    axes.legend()
    return figure
