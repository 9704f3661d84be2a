"""Which cells answer for which stoma. Each rule gives a cell its stoma's number, and a weight of 0 for none."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from agent.training.overlap import Overlap
from agent.training.papers.networks import Guesses

CANDIDATES = 10


@dataclass(frozen=True)
class Truth:
    """Each is batch × stomata × …"""

    boxes: Tensor
    classes: Tensor  # one-hot, or all zero where the state is unknown
    present: Tensor  # false for padding


@torch.no_grad()
def task_aligned(guesses: Guesses, truth: Truth) -> tuple[Tensor, Tensor]:
    """YOLOv8's: the ten cells inside a stoma that best combine class score and overlap, weighted by how well."""
    scores = guesses.classes.sigmoid().transpose(1, 2)
    score = torch.where(truth.classes.any(2, keepdim=True), truth.classes @ scores, scores.amax(1, keepdim=True))
    inside = _inside(guesses, truth)
    overlap = Overlap(guesses.boxes[:, None], truth.boxes[:, :, None]).ciou.clamp(min=0) * inside
    alignment = score.sqrt() * overlap**6
    chosen = inside & (alignment >= alignment.topk(CANDIDATES).values[..., -1:])
    owner, chosen = _one_each(chosen, overlap)
    alignment = alignment * chosen
    best_overlap = (overlap * chosen).amax(2, keepdim=True)
    return owner, (alignment * best_overlap / (alignment.amax(2, keepdim=True) + 1e-9)).amax(1)


@torch.no_grad()
def sim_ota(guesses: Guesses, truth: Truth) -> tuple[Tensor, Tensor]:
    """YOLOX's: a stoma's cheapest cells, as many as its ten best overlaps add up to, weighted by their overlap."""
    middle = (truth.boxes[..., None, :2] + truth.boxes[..., None, 2:]) / 2
    near = ((guesses.centres - middle).abs() < 2.5 * guesses.strides).all(3) & truth.present[..., None]
    inside = _inside(guesses, truth)
    overlap = Overlap(guesses.boxes[:, None], truth.boxes[:, :, None]).iou * (near | inside)
    scores = (guesses.classes.sigmoid() * guesses.raw[..., 4:].sigmoid()).sqrt().clamp(1e-6, 1 - 1e-6).transpose(1, 2)
    misclassed = -(truth.classes @ scores.log() + (1 - truth.classes) @ (1 - scores).log())
    cost = misclassed * truth.classes.any(2, keepdim=True) - 3 * (overlap + 1e-8).log() + 1e3 * ~(near & inside)
    wanted = overlap.topk(CANDIDATES).values.sum(2, keepdim=True).long().clamp(min=1)
    dearest = cost.topk(CANDIDATES, largest=False).values.gather(2, wanted - 1)
    owner, chosen = _one_each((near | inside) & (cost <= dearest), -cost)
    return owner, (overlap.clamp(min=1e-3) * chosen).amax(1)


def _inside(guesses: Guesses, truth: Truth) -> Tensor:
    boxes = truth.boxes[:, :, None]
    return ((guesses.centres > boxes[..., :2]) & (guesses.centres < boxes[..., 2:])).all(3) & truth.present[..., None]


def _one_each(chosen: Tensor, merit: Tensor) -> tuple[Tensor, Tensor]:
    """A cell that two stomata chose goes to the one that it suits better."""
    owner = merit.masked_fill(~chosen, -torch.inf).argmax(1)
    return owner, chosen & functional.one_hot(owner, chosen.shape[1]).transpose(1, 2).bool()
