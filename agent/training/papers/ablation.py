"""The Refined-GIoU paper's ablation: each variant on the same frames, for the same steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent.core.analysis import State, Stoma
from agent.teaching.labels import LabelledFrame
from agent.training.evaluation.evaluate import LOWEST_SCORE
from agent.training.evaluation.metrics import Evaluation
from agent.training.fit import Budget
from agent.training.papers.presets import Preset
from agent.training.papers.recipe import train
from agent.vision.detector import Detector
from agent.vision.finder import Detections
from agent.vision.images import read_image


@dataclass(frozen=True)
class Variant:
    name: str
    changes: dict
    published: float | None  # the paper's mAP50
    seed: int = 0


VARIANTS = (
    Variant("YOLOv8 (CIoU)", {}, 0.912),
    Variant("+ SE", {"attention": "se"}, 0.927),
    Variant("+ self-attention", {"attention": "self"}, 0.931),
    Variant("+ P2 head", {"p2": True}, 0.908),
    Variant("DIoU", {"box_loss": "diou"}, 0.928),
    Variant("EIoU", {"box_loss": "eiou"}, 0.918),
    Variant("GIoU", {"box_loss": "giou"}, 0.935),
    Variant("GIoU + SE", {"box_loss": "giou", "attention": "se"}, 0.928),
    Variant("GIoU + self-attention", {"box_loss": "giou", "attention": "self"}, 0.927),
    Variant("YOLOv8, another seed", {}, None, seed=1),  # shows how large a difference chance alone makes
    Variant("Improved YOLO-X", {"family": "yolox"}, None),
)


def ablate(
    training: Sequence[LabelledFrame], held_out: Sequence[LabelledFrame], base: Preset, steps: int, out: Path
) -> Iterator[dict[str, str | float | None]]:
    """A row for each variant, from its INT8 file. Finished trainings in `out` are not repeated."""
    for variant in VARIANTS:
        folder = out / "-".join([*(f"{key}-{value}" for key, value in variant.changes.items()), f"seed-{variant.seed}"])
        model = train(training, replace(base, **variant.changes), folder, Budget(steps=steps), (), variant.seed)
        yield {"variant": variant.name, "published": variant.published} | _figures(model, held_out)


def _figures(model: Path, frames: Sequence[LabelledFrame]) -> dict[str, float | None]:
    """Of the detector alone, as in the papers: no stoma is withheld as unreadable."""
    detector = Detector(model, None, "cpu", None)
    results, doubles = [], 0
    for frame in frames:
        picture = read_image(frame.path)
        finds = detector.detect(picture, LOWEST_SCORE)
        results.append((frame, _stomata(finds)))
        within_classes = detector.detect(picture, detector.min_score, across_classes=False)
        doubles += len(within_classes.scores) - len(finds.above(detector.min_score).scores)
    kept = sum(stoma.score >= detector.min_score for _, stomata in results for stoma in stomata)
    return Evaluation(results, detector.min_score).figures() | {"finds": kept, "removed_by_ex_nms": doubles}


def _stomata(finds: Detections) -> list[Stoma]:
    rows = zip(finds.boxes.tolist(), finds.scores.tolist(), finds.states, strict=True)
    return [Stoma(tuple(box), score, state or State.UNREADABLE, None) for box, score, state in rows]
