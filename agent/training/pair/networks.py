"""The finder and the reader. Each normalises its own input, so that inference cannot do it differently."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from agent.training.blocks import SPPF, C2f, Conv
from agent.vision.geometry import STRIDE, WORKING_LENGTH, Output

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
    """Colour crops to grey contrast and saturation. A pore shows the leaf's own colour, between paler guard cells.

    It also turns each 2×2 block into channels, which onnxruntime does quicker by convolving than by transposing.
    """

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("corners", torch.eye(8).view(8, 2, 2, 2), persistent=False)

    def forward(self, crops: Tensor) -> Tensor:
        blue, green, red = crops[:, :1], crops[:, 1:2], crops[:, 2:]
        grey, strongest = (blue + green + red) * (GREY_LEVEL / 3), blue.maximum(green).maximum(red) + 2
        paleness = (blue.minimum(green).minimum(red) + 2) / strongest
        detail = grey - grey.mean((1, 2, 3), keepdim=True)
        detail = detail * ((detail * detail).mean((1, 2, 3), keepdim=True) + FLAT).rsqrt()
        planes = torch.cat([detail, 4 * (paleness - paleness.mean((1, 2, 3), keepdim=True))], 1)
        return functional.conv2d(planes, self.get_buffer("corners"), stride=2)


class Reader(nn.Module):
    """BGR crops (0 to 255) to the columns of `Output`, and the features behind them."""

    def __init__(self) -> None:
        super().__init__()
        self.normalise = Standardise()
        self.body = nn.Sequential(
            Conv(8, 32),
            Conv(32, 48, stride=2),
            Conv(48, 48),
            Conv(48, 96, stride=2),
            Conv(96, 96),
            Conv(96, 128, stride=2),
            Conv(128, 128),
        )
        self.last = nn.Linear(128, len(Output))

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        features = self.body(self.normalise(crops)).float().mean((2, 3))
        with torch.autocast(crops.device.type, enabled=False):
            width, error, length, fill, x, y, cos, sin, blur, presence = self.last(features).split(1, 1)
        sizes = 0.11 * width, 0.015 * error.exp(), 0.55 * (0.25 * length).exp(), 0.75 + 0.1 * fill
        return torch.cat([*sizes, 0.1 * x, 0.1 * y, cos, sin, 0.03 * blur.exp(), 3 * presence], 1), features
