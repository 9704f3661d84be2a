"""What the reader is shown: turned, shifted and spoiled crops, in many of which the pore is squeezed narrower."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from agent.training import augment
from agent.training.augment import Randomizer
from agent.training.examples import PATCH_LENGTH, PATCH_PX
from agent.vision.geometry import CROP_PX, CROP_SPAN

NOISE_AS_BLUR = 0.04  # noise as strong as the crop's own contrast hides about as much as this blur
CLUTTER_AS_BLUR = 0.06  # and so does mottling from the tissue below
SHARP_ENOUGH = 0.025  # in a softer drawing, sharp glitter would not look real


class Shape(NamedTuple):
    """One pore for each picture, shaped to multiply the batch. Points and directions are complex numbers."""

    centre: Tensor  # from the picture's middle
    axis: Tensor  # of unit length
    length: Tensor
    width: Tensor
    fill: Tensor


class Crops(NamedTuple):
    pictures: Tensor
    pores: Shape  # in shares of the crop's side
    squeezed: Tensor
    added_blur: Tensor
    astray: Tensor  # these miss their stoma


def plain_crops(patches: Tensor, axis: Tensor) -> Tensor:
    """Unspoiled, with `axis` along the rows."""
    return _sample(patches, _grid(CROP_PX, patches.device) * CROP_SPAN * axis)


@torch.no_grad()
def spoiled_crops(patches: Tensor, pores: Shape, may_squeeze: Tensor, sheen_blur: Tensor) -> Crops:
    """`pores` are in stoma lengths. Half of the crops lie along their pore, as those of a followed leaf do.

    `sheen_blur` is the blur of a drawn leaf in reflected light, and NaN for any other.
    """
    random = Randomizer(patches, spared=0.45)
    aligned, astray = random.chance(0.5), random.chance(0.03)
    span = CROP_SPAN * (random.uniform(-0.2, 0.18) + random.uniform(-0.18, 0.2)).exp()
    axis = direction(random.uniform(-1, 1) * torch.where(aligned, 0.15 * random.uniform(0, 1), torch.pi))
    offset = direction(random.uniform(-torch.pi, torch.pi))
    offset = offset * torch.where(astray, random.uniform(0.5, 0.65), random.uniform(0, 0.15) * (1 - 0.5 * aligned))
    squeezed = may_squeeze & random.chance(0.4)
    kept = torch.where(squeezed, random.uniform(-0.5, 1).clamp(min=0), 1)

    own = (_grid(2 * CROP_PX, patches.device) * span - offset) * axis.conj()  # along and across the pore
    along, across = own.real * _sign(random), _squeeze(own.real, own.imag, pores, kept, random) * _sign(random)
    pictures = functional.avg_pool2d(_sample(patches, pores.centre + torch.complex(along, across) * pores.axis), 2)
    hole = functional.avg_pool2d(_hole(along, across, pores, sheen_blur), 2)
    reflected = (sheen_blur < SHARP_ENOUGH) & random.chance(0.75)
    pictures = torch.where(reflected, _with_sheen(pictures, own[..., ::2, ::2], hole, random), pictures)
    pictures, added_blur = _spoil(pictures, span, random)
    shown = Shape(offset / span, axis, pores.length / span, kept * pores.width / span, pores.fill)
    return Crops(pictures, shown, squeezed, added_blur, astray)


def direction(angle: Tensor) -> Tensor:
    return torch.complex(angle.cos(), angle.sin())


def _sign(random: Randomizer) -> Tensor:
    return random.chance(0.5) * 2.0 - 1


def _squeeze(along: Tensor, across: Tensor, pores: Shape, kept: Tensor, random: Randomizer) -> Tensor:
    """Where each point was before its pore narrowed to the share `kept`, and drew the tissue beside it in."""
    ends = (1 - (2 * along / (pores.length * random.uniform(1, 1.35))) ** 2).clamp(min=0)
    wall = 0.5 * pores.width.clamp(min=0) * random.uniform(0.95, 1.2) * ends ** random.uniform(0.2, 0.6)
    outside = across.abs() - kept * wall
    drawn_in = (1 - kept) * wall * (1 - outside / (1.5 * pores.width.abs() + random.uniform(0.1, 0.6))).clamp(min=0)
    return torch.where(outside < 0, across / kept.clamp(min=1e-3), across + drawn_in * across.sign())


def _with_sheen(crops: Tensor, own: Tensor, hole: Tensor, random: Randomizer) -> Tensor:
    """White glitter on all but the pore, as wax has. Its pattern is that of the real crops, which lead the batch.

    Otherwise only real crops would be busy, and a busy crop with a dark line in it would always mean a shut imprint.
    """
    grey = crops.mean(1, keepdim=True)
    pattern = grey[torch.randint(max(1, len(crops) // 4), (len(crops),), device=crops.device)]
    pattern = pattern - functional.avg_pool2d(pattern, 7, 1, 3, count_include_pad=False)
    pattern = pattern.roll((CROP_PX // 2, CROP_PX // 3), (2, 3))  # its own pore goes to the edge
    pattern = pattern * _sign(random) / (pattern.std((2, 3), keepdim=True) + 0.5)
    streaks = torch.randn(len(crops), 1, 30, 7, device=crops.device)
    streaks = functional.grid_sample(streaks, torch.view_as_real(own[:, 0] * 1.5), "bicubic", "reflection", False)
    pattern = pattern * random.uniform(0, 1) + streaks * random.uniform(0, 1.3)
    pattern = pattern + random.field(CROP_PX, 30) * random.uniform(0, 0.9)
    near = (-((own.imag / random.uniform(0.15, 0.9)) ** 2)).exp()
    sheen = functional.softplus(2 * pattern + near * random.uniform(-1, 2)) / 2 * (0.4 + 0.6 * near)
    sheen = sheen * grey.std((2, 3), keepdim=True) * random.log_uniform(0.7, 5) / 160

    return 255 - (255 - crops) * (sheen * (hole - 1)).exp()


def _hole(along: Tensor, across: Tensor, pores: Shape, blur: Tensor) -> Tensor:
    """How much of each point is pore, through this blur."""
    wall = pores.width / 2 * (1 - (2 * along / pores.length) ** 2).clamp(min=0) ** (1.85 * (1 / pores.fill - 1))
    soft = 0.6 * blur.nan_to_num(1).clamp(min=0.008)
    return ((across + wall) / soft).sigmoid() - ((across - wall) / soft).sigmoid()


def _grid(side: int, device: torch.device) -> Tensor:
    steps = (torch.arange(side, device=device) + 0.5) / side - 0.5
    return torch.complex(steps.expand(side, side), steps[:, None].expand(side, side))


def _sample(patches: Tensor, points: Tensor) -> Tensor:
    """`points` are in stoma lengths from the middle of each patch."""
    grid = torch.view_as_real(points[:, 0] * (2 * PATCH_LENGTH / PATCH_PX))
    return functional.grid_sample(patches.permute(0, 3, 1, 2).float(), grid, "bilinear", "border", False)


def _spoil(crops: Tensor, span: Tensor, random: Randomizer) -> tuple[Tensor, Tensor]:
    """Returns them with the blur that would hide as much, in stoma lengths."""
    crops = augment.retone(augment.recolour(crops, random), random, inverted=0.03)
    contrast = crops.mean(1, keepdim=True).std((2, 3), keepdim=True)
    broad, fine = (sum(random.field(CROP_PX, n) * random.uniform(0, 1) for n in cells) for cells in ((3, 6), (12, 26)))
    clutter = fine * (random.log_uniform(0.08, 2.5) * random.harm(0.4))
    crops = crops + (clutter + broad * (random.log_uniform(0.1, 1.5) * random.harm(0.4))) * contrast
    defocus = random.log_uniform(0.006, 0.08) * random.harm(0.55)
    crops = augment.sharpen(augment.soften(crops, defocus * CROP_PX / span, random), random)
    crops, grain = augment.expose(crops, random, grain=8)
    grey, grain = crops.mean(1, keepdim=True), grain / 3**0.5
    signal = (grey.var((2, 3), keepdim=True) - grain**2).clamp(min=0.01).sqrt()
    hidden = torch.hypot(NOISE_AS_BLUR * grain / signal, CLUTTER_AS_BLUR * clutter.std((2, 3), keepdim=True))
    return torch.where(random.chance(0.2), grey, crops), torch.hypot(defocus, hidden)
