"""What the papers' detectors are scored on. A stoma of unknown state is left out of the class loss."""

import torch
from torch import Tensor
from torch.nn import functional

from agent.training.overlap import Overlap
from agent.training.papers.assignment import Truth, sim_ota, task_aligned
from agent.training.papers.networks import BINS, Guesses
from agent.training.papers.presets import BoxLoss

NOMINAL_BATCH = 64  # YOLOv8's rate is for a loss summed over this many pictures


def yolov8_loss(guesses: Guesses, truth: Truth, labelled: Tensor, box_loss: BoxLoss) -> Tensor:
    """`labelled` is true for the cells in which every stoma has a box."""
    owner, weight = task_aligned(guesses, truth)
    (boxes, classes), chosen = _of_each_cell(truth, owner), weight > 0
    judged = torch.where(chosen, classes.any(2), labelled)
    kind = _cross_entropy(guesses.classes, classes * weight[..., None], judged[..., None])
    box = 1 - getattr(Overlap(guesses.boxes[chosen], boxes[chosen]), box_loss)
    distances = torch.cat([guesses.centres - boxes[..., :2], boxes[..., 2:] - guesses.centres], 2) / guesses.strides
    spread = distribution_focal_loss(guesses.raw[chosen].unflatten(1, (4, BINS)), distances[chosen]).mean(1)
    return (
        NOMINAL_BATCH * (0.5 * kind + ((7.5 * box + 1.5 * spread) * weight[chosen]).sum()) / weight.sum().clamp(min=1)
    )


def yolox_loss(guesses: Guesses, truth: Truth, labelled: Tensor, box_loss: BoxLoss) -> Tensor:
    owner, weight = sim_ota(guesses, truth)
    (boxes, classes), chosen = _of_each_cell(truth, owner), weight > 0
    objectness = _cross_entropy(guesses.raw[..., 4], chosen.float(), chosen | labelled)
    kind = _cross_entropy(guesses.classes, classes * weight[..., None], (chosen & classes.any(2))[..., None])
    box = 1 - getattr(Overlap(guesses.boxes[chosen], boxes[chosen]), box_loss)
    return (5 * box.sum() + objectness + kind) / chosen.sum().clamp(min=1)


def distribution_focal_loss(logits: Tensor, distance: Tensor) -> Tensor:
    """Cross entropy against the two whole bins either side of the distance, shared so that their mean is exact."""
    bins = torch.arange(BINS, device=logits.device)
    wanted = (1 - (bins - distance.clamp(0, BINS - 1)[..., None]).abs()).clamp(min=0)
    return -(wanted * logits.log_softmax(-1)).sum(-1)


def _of_each_cell(truth: Truth, owner: Tensor) -> tuple[Tensor, Tensor]:
    """The box and the classes of its stoma."""
    return truth.boxes.take_along_dim(owner[..., None], 1), truth.classes.take_along_dim(owner[..., None], 1)


def _cross_entropy(logits: Tensor, wanted: Tensor, judged: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, wanted, judged.float(), reduction="sum")
