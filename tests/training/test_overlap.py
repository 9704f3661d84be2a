import math

import numpy as np
import pytest
import torch

from agent.training.overlap import Overlap
from agent.training.papers.losses import distribution_focal_loss

FOUND = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 2], [0, 0, 2, 2], [0, 0, 4, 2]])
TRUTH = torch.tensor([[0.0, 0, 2, 2], [1, 1, 3, 3], [4, 0, 6, 2], [1, 0, 3, 6]])
# The last pair by pencil: 4 shared of a union of 16, a 4×6 hull, centres 2 apart, and sides of 4×2 against 2×6.
SHAPE = 4 / math.pi**2 * (math.atan(2) - math.atan(1 / 3)) ** 2


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("iou", [1, 1 / 7, 0, 1 / 4]),
        ("giou", [1, 1 / 7 - 2 / 9, -1 / 3, 1 / 4 - 8 / 24]),
        ("diou", [1, 1 / 7 - 2 / 18, -16 / 40, 1 / 4 - 4 / 52]),
        ("eiou", [1, 1 / 7 - 2 / 18, -16 / 40, 1 / 4 - 4 / 52 - 4 / 16 - 16 / 36]),
        ("ciou", [1, 1 / 7 - 2 / 18, -16 / 40, 1 / 4 - 4 / 52 - SHAPE**2 / (3 / 4 + SHAPE)]),
    ],
)
def test_overlaps_match_values_by_pencil(kind, expected):
    assert getattr(Overlap(FOUND, TRUTH), kind).tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "loss", "pull"),
    [
        ("giou", 661.75691, [5.93776, 5.15791, 5.29126, 5.52611]),
        ("diou", 567.48110, [3.5074, 2.8021, 3.02539, 2.94896]),
        ("ciou", 582.64752, [3.85831, 3.14916, 3.47255, 3.45802]),
    ],
)
def test_losses_and_their_gradients_match_torchvisions(kind, loss, pull):
    """The sums that the `*_box_iou_loss` functions of torchvision 0.29 give on these 500 pairs."""
    corners, sizes = torch.tensor(np.random.default_rng(0).uniform(1, 50, (2, 2, 500, 2)))
    found, truth = torch.cat([corners, corners + sizes], 2)
    ours = (1 - getattr(Overlap(found.requires_grad_(), truth), kind)).sum()
    assert ours.item() == pytest.approx(loss, abs=1e-4)
    assert torch.autograd.grad(ours, found)[0].abs().sum(0).tolist() == pytest.approx(pull, abs=1e-4)


def test_distribution_focal_loss_shares_a_distance_between_two_bins():
    chances = torch.tensor([0.05, 0.05, 0.5, 0.28] + [0.01] * 12)
    loss = distribution_focal_loss(chances.log(), torch.tensor(2.25))
    assert loss.item() == pytest.approx(-0.75 * math.log(0.5) - 0.25 * math.log(0.28))
