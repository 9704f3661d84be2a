"""Random changes to a batch of pictures (0 to 255), each picture its own, all on the training device."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from agent.training.examples import Field


class Randomizer:
    """One random value per picture, shaped to multiply the batch."""

    def __init__(self, batch: Tensor, spared: float) -> None:
        self.count, self.device = len(batch), batch.device
        self.spared = self.chance(spared)

    def uniform(self, low: float, high: float, channels: int = 1) -> Tensor:
        return torch.empty(self.count, channels, 1, 1, device=self.device).uniform_(low, high)

    def log_uniform(self, low: float, high: float) -> Tensor:
        return self.uniform(math.log(low), math.log(high)).exp()

    def chance(self, probability: float) -> Tensor:
        return self.uniform(0, 1) < probability

    def harm(self, probability: float) -> Tensor:
        """Like `chance`, but never for the pictures that are spared: their faint stomata must stay visible."""
        return self.chance(probability) & ~self.spared

    def field(self, side: int, cells: int, channels: int = 1) -> Tensor:
        """Smooth noise, with this many hills across."""
        coarse = torch.randn(self.count, channels, cells, cells, device=self.device)
        spread = functional.interpolate(torch.eye(cells, device=self.device)[None], side, mode="linear")[0]
        return spread.T @ coarse @ spread


def turn(random: Randomizer, stretch: float) -> Tensor:
    """2×2 matrices that rotate, mirror and stretch. Many keep the axes, as a mounted grass leaf does."""
    square = (random.uniform(0, 4).floor() * math.pi / 2) + random.uniform(-0.1, 0.1) * random.chance(0.6)
    angle = torch.where(random.chance(0.5), square, random.uniform(0, 2 * math.pi)).flatten()
    rotation = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], 1).view(-1, 2, 2)
    squeeze = random.log_uniform(1 / stretch, stretch).flatten()
    mirror = random.chance(0.5).flatten() * 2.0 - 1
    return torch.stack([squeeze * mirror, 1 / squeeze], 1)[:, :, None] * rotation


def view_grid(to_source: Tensor, centre: Tensor, side: int, source_side: int) -> Tensor:
    """Where each pixel of a square view lies in its source, for `grid_sample`. `to_source` maps view pixels."""
    steps = (torch.arange(side, device=centre.device) + 0.5 - side / 2) * (2 / source_side)
    across, down = to_source[:, None, None, :, 0], to_source[:, None, None, :, 1]
    return steps[:, None] * across + (steps[:, None, None] * down + (centre * 2 / source_side - 1)[:, None, None])


def boxes_in_view(outlines: Tensor, to_source: Tensor, centre: Tensor, side: int) -> Tensor:
    """The box round each outline's ellipse, in the pixels of the same view."""
    to_view = to_source / to_source.square().sum(2, keepdim=True)  # its rows are at right angles
    middle = (outlines[..., :2] - centre[:, None]) @ to_view + side / 2
    cos, sin = outlines[..., Field.ANGLE].cos(), outlines[..., Field.ANGLE].sin()
    major = torch.stack([cos, sin], 2) * outlines[..., Field.LENGTH, None] / 2 @ to_view
    minor = torch.stack([-sin, cos], 2) * outlines[..., Field.WIDTH, None] / 2 @ to_view
    half = torch.hypot(major, minor)
    return torch.cat([middle - half, middle + half], 2)


def to_grey(pictures: Tensor, random: Randomizer) -> Tensor:
    """From channels-first BGR bytes, weighing the colours as some other stain, lamp or white balance would."""
    weights = 1 + random.uniform(0, 1, 3) ** 3 * random.log_uniform(0.3, 30)
    weights = weights / weights.sum(1, keepdim=True)
    grey = pictures[:, :1] * weights[:, :1]
    return grey.addcmul_(pictures[:, 1:2], weights[:, 1:2]).addcmul_(pictures[:, 2:3], weights[:, 2:])


def recolour(pictures: Tensor, random: Randomizer) -> Tensor:
    """Another white balance and saturation, so that no label can be told from a source's colour."""
    pictures = pictures * random.uniform(0.75, 1.15, 3)
    return torch.lerp(pictures.mean(1, keepdim=True), pictures, random.log_uniform(0.45, 1.8)).clamp(0, 255)


def retone(pictures: Tensor, random: Randomizer, inverted: float) -> Tensor:
    """Another gamma, uneven light and fog; some become negatives, which makes an imprint look lit from above."""
    pictures = torch.where(random.harm(inverted), 255 - pictures, pictures).clamp(1, 255)
    pictures = 255 * (pictures / 255) ** random.log_uniform(0.65, 1.5)
    fog = random.uniform(0, 0.6) * random.harm(0.3)
    light = (random.field(pictures.shape[-1], 3) * random.uniform(0, 0.2)).exp()
    return (pictures * (light * (1 - fog)) + 150 * fog).clamp(max=255)


def soften(pictures: Tensor, sigma: Tensor, random: Randomizer) -> Tensor:
    """Blurs each picture by its own sigma in pixels, as a lens (a disc) or as fog (a Gaussian) does."""
    side = pictures.shape[-1]
    pad = 14 + (4 - side) % 32 // 2  # room for the blur, and a size that the FFT likes
    padded = functional.pad(pictures, (pad,) * 4, mode="reflect")
    down = torch.fft.fftfreq(side + 2 * pad, device=random.device)[:, None]
    across = torch.fft.rfftfreq(side + 2 * pad, device=random.device)
    phase = 2 * math.pi * sigma * torch.hypot(down, across) + 1e-4
    transfer = torch.where(random.chance(0.3), torch.special.bessel_j1(2 * phase) / phase, (-(phase**2) / 2).exp())
    return torch.fft.irfft2(torch.fft.rfft2(padded) * transfer, padded.shape[-2:])[..., pad:-pad, pad:-pad]


def sharpen(pictures: Tensor, random: Randomizer) -> Tensor:
    smooth = functional.avg_pool2d(pictures, 3, 1, 1, count_include_pad=False)
    return pictures + (pictures - smooth) * (random.uniform(0, 1.5) * random.chance(0.2))


def expose(pictures: Tensor, random: Randomizer, grain: float) -> tuple[Tensor, Tensor]:
    """Dim light and sensor noise. Returns the pictures, and the noise's deviation in grey levels."""
    pictures = pictures * torch.where(random.harm(0.5), random.log_uniform(0.18, 0.7), 1.0)
    deviation = torch.where(random.spared, 0.3, random.log_uniform(0.3, grain))
    return (pictures + torch.randn_like(pictures) * deviation).clamp(0, 255), deviation
