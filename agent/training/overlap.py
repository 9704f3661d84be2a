"""How well two boxes (x1, y1, x2, y2) agree. A box loss is one minus any of these."""

import math
from functools import cached_property

import torch
from torch import Tensor

TINY = 1e-7


class Overlap:
    def __init__(self, found: Tensor, truth: Tensor) -> None:
        self._found, self._truth = found, truth
        self._sizes = found[..., 2:] - found[..., :2], truth[..., 2:] - truth[..., :2]
        shared = _area(torch.minimum(found[..., 2:], truth[..., 2:]) - torch.maximum(found[..., :2], truth[..., :2]))
        self._union = _area(self._sizes[0]) + _area(self._sizes[1]) - shared + TINY
        self.iou = shared / self._union

    @property
    def giou(self) -> Tensor:
        """Less the share of the hull that neither box covers."""
        hull = _area(self._hull) + TINY
        return self.iou - (hull - self._union) / hull

    @property
    def diou(self) -> Tensor:
        """Less the squared distance between the centres, over the hull's squared diagonal."""
        moved = self._found - self._truth
        return self.iou - ((moved[..., :2] + moved[..., 2:]) / 2).square().sum(-1) / (
            self._hull.square().sum(-1) + TINY
        )

    @property
    def eiou(self) -> Tensor:
        """DIoU, less the squared errors of width and height over the hull's."""
        return self.diou - ((self._sizes[0] - self._sizes[1]).square() / (self._hull.square() + TINY)).sum(-1)

    @property
    def ciou(self) -> Tensor:
        """DIoU, less the error of shape, which weighs more as the boxes come to overlap."""
        found, truth = (torch.atan(size[..., 0] / (size[..., 1] + TINY)) for size in self._sizes)
        shape = 4 / math.pi**2 * (truth - found).square()
        return self.diou - (shape / (1 - self.iou + shape + TINY)).detach() * shape

    @cached_property
    def _hull(self) -> Tensor:
        found, truth = self._found, self._truth
        return torch.maximum(found[..., 2:], truth[..., 2:]) - torch.minimum(found[..., :2], truth[..., :2])


def _area(size: Tensor) -> Tensor:
    width, height = size.clamp(min=0).unbind(-1)
    return width * height
