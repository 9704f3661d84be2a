"""The finder and the reader. Each normalises its own input, so that inference cannot do it differently."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from agent.training.blocks import SPPF, C2f, Conv
from agent.vision.geometry import STRIDE, WORKING_LENGTH

GREY_LEVEL = 1 / 8  # keeps squared contrasts within the range of TensorRT's half floats
FLAT = (0.5 * GREY_LEVEL) ** 2  # less contrast than this is not amplified


class LocalContrast(nn.Module):
    """Learned band-pass filters over their local energy, which makes the finder blind to exposure and vignetting."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        smooth = functional.avg_pool2d(torch.randn(outputs, 1, 10, 10), 3, 1)
        self.filters = nn.Parameter(
            smooth * torch.hann_window(10, False)[1:-1].outer(torch.hann_window(10, False)[1:-1])
        )

    def forward(self, frames: Tensor) -> Tensor:
        filters = self.filters - self.filters.mean((2, 3), keepdim=True)
        filters = filters * (filters * filters).sum((1, 2, 3), keepdim=True).rsqrt() * GREY_LEVEL
        if torch.jit.is_tracing():  # TensorRT takes no computed weights
            filters = torch.tensor(filters.tolist())
        with torch.autocast(frames.device.type, enabled=False):  # half floats would drown faint detail
            detail = functional.conv2d(frames, filters, stride=4)
            energy = functional.avg_pool2d(detail * detail, 4).mean(1, keepdim=True)
            energy = functional.avg_pool2d(energy, 5, 1, 2, count_include_pad=False)
            return detail * functional.interpolate((energy + FLAT).rsqrt(), scale_factor=4.0, mode="bilinear")


class Finder(nn.Module):
    """Grey frames (0 to 255) to a score logit and a box for each cell, and the features behind the score."""

    def __init__(self) -> None:
        super().__init__()
        self.normalise = LocalContrast(16)
        self.fine = nn.Sequential(Conv(16, 48), Conv(48, 64, stride=2), C2f(64, 64))
        self.coarse = nn.Sequential(Conv(64, 96, stride=2), C2f(96, 96, depth=2), SPPF(96, 64, 32, with_input=True))
        self.neck = C2f(64, 64)
        self.score_branch, self.box_branch = Conv(64, 48), Conv(64, 32, 1)
        self.last = nn.ModuleDict({"score": nn.Conv2d(48, 1, 1), "box": nn.Conv2d(32, 4, 1)})
        nn.init.constant_(self.last.get_parameter("score.bias"), -4.5)  # most cells hold no stoma

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Boxes are the distances from a cell's centre to the left, top, right and bottom, in pixels."""
        fine = self.fine(self.normalise(frames))
        mixed = self.neck(fine + functional.interpolate(self.coarse(fine), scale_factor=2.0))
        features = self.score_branch(mixed)
        distances = self.last["box"](self.box_branch(mixed)).float() * STRIDE + WORKING_LENGTH / 2
        return self.last["score"](features).float(), distances, features


class Standardise(nn.Module):
    """Also turns each 2×2 block into channels, which onnxruntime does quicker by convolving than by transposing."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("corners", torch.eye(4).view(4, 1, 2, 2), persistent=False)

    def forward(self, crops: Tensor) -> Tensor:
        detail = (crops - crops.mean((1, 2, 3), keepdim=True)) * GREY_LEVEL
        detail = detail * ((detail * detail).mean((1, 2, 3), keepdim=True) + FLAT).rsqrt()
        return functional.conv2d(detail, self.get_buffer("corners"), stride=2)


class Reader(nn.Module):
    """Grey crops (0 to 255) to openness and blur, and the features behind them.

    Openness may come out below zero for a stoma that is surely shut. Blur is the radius (one sigma) of the
    blur that would hide as much as this crop's focus, noise and dirt do, in stoma lengths.
    """

    def __init__(self) -> None:
        super().__init__()
        self.normalise = Standardise()
        self.body = nn.Sequential(
            Conv(4, 32),
            Conv(32, 48, stride=2),
            Conv(48, 48),
            Conv(48, 96, stride=2),
            Conv(96, 96),
            Conv(96, 128, stride=2),
            Conv(128, 128),
        )
        self.last = nn.Linear(128, 2)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.body(self.normalise(crops)).float().mean((2, 3))
        with torch.autocast(crops.device.type, enabled=False):
            outputs = self.last(features)
        return outputs[:, 0] * 0.2, outputs[:, 1].exp() * 0.03, features
