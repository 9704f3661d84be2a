"""YOLOv8 and YOLOX: a backbone, a PAN neck and decoupled heads."""

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from agent.training.blocks import CSP, SPPF, C2f, Conv, SelfAttention, SqueezeExcite
from agent.training.papers.presets import Preset

WIDTHS = {"n": 16, "s": 32, "m": 48}  # of the stem; each stage doubles it
DEPTHS = {"n": 1, "s": 1, "m": 2}
ATTENTIONS = {"none": nn.Identity, "se": SqueezeExcite, "self": SelfAttention}
BINS = 16  # YOLOv8 gives each side's distance as a distribution over this many strides
RARE = -4.6  # a logit of 1%: most cells hold no stoma


@dataclass(frozen=True)
class Guesses:
    """Each is batch × cells × …, with the cells of all heads in one row."""

    centres: Tensor  # of the cells, in pixels; these two have no batch
    strides: Tensor
    boxes: Tensor
    classes: Tensor  # logits
    raw: Tensor  # YOLOv8's distributions, or YOLOX's box and objectness


class PaperDetector(nn.Module):
    def __init__(self, preset: Preset, class_count: int) -> None:
        super().__init__()
        self.yolox, depth = preset.family == "yolox", DEPTHS[preset.size]
        widths = [WIDTHS[preset.size] * 2**level for level in range(5)]
        if not self.yolox:
            widths[-1] = min(widths[-1], 576)
        self.stages = nn.ModuleList((_darknet if self.yolox else _c2f_backbone)(widths, depth))
        self.attention = ATTENTIONS[preset.attention](widths[-1])
        levels = widths[1 if preset.p2 else 2 :]
        self.neck = Neck(levels, CSP if self.yolox else C2f, depth, narrows=self.yolox)
        head = ObjectnessHead if self.yolox else DistributionHead
        self.heads = nn.ModuleList(head(width, levels[0], class_count) for width in levels)
        for block in self.modules():
            if isinstance(block, Conv):
                block[2] = nn.SiLU(inplace=True)

    def forward(self, images: Tensor) -> Tensor:
        """From RGB (0 to 1) to YOLOv8's export layout, batch × (centre, size, class scores) × cells."""
        guesses = self.guess(images)
        scores = guesses.classes.sigmoid() * guesses.raw[..., 4:].sigmoid() if self.yolox else guesses.classes.sigmoid()
        low, high = guesses.boxes[..., :2], guesses.boxes[..., 2:]
        return torch.cat([(low + high) / 2, high - low, scores], 2).transpose(1, 2)

    def guess(self, images: Tensor) -> Guesses:
        features = [images]
        for stage in self.stages:
            features.append(stage(features[-1]))
        features = self.neck([*features[-len(self.heads) : -1], self.attention(features[-1])])
        outputs = [head(level) for head, level in zip(self.heads, features, strict=True)]
        raw, classes = (torch.cat([o[n].flatten(2) for o in outputs], 2).transpose(1, 2).float() for n in (0, 1))
        centres, strides = _cells(images, features)
        if self.yolox:
            middle, half = centres + raw[..., :2] * strides, raw[..., 2:4].clamp(max=8).exp() * strides / 2
            boxes = torch.cat([middle - half, middle + half], 2)
        else:
            distances = (
                raw.reshape(len(raw), -1, 4, BINS).softmax(3) * torch.arange(BINS, device=raw.device).float()
            ).sum(3)
            boxes = torch.cat([centres - distances[..., :2] * strides, centres + distances[..., 2:] * strides], 2)
        return Guesses(centres, strides, boxes, classes, raw)


class Neck(nn.Module):
    """Passes meaning down to the finest level, then position back up. YOLOX `narrows` a level before it passes down."""

    def __init__(self, widths: list[int], block: type[C2f], depth: int, narrows: bool) -> None:
        super().__init__()
        self.narrow, self.down, self.shrink, self.up = (nn.ModuleList() for _ in range(4))
        for fine, coarse in pairwise(widths):
            passed = fine if narrows else coarse
            self.narrow.append(Conv(coarse, fine, 1) if narrows else nn.Identity())
            self.down.append(block(fine + passed, fine, depth, residual=False))
            self.shrink.append(Conv(fine, fine, stride=2))
            self.up.append(block(fine + passed, coarse, depth, residual=False))

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        for n in reversed(range(len(self.down))):
            levels[n + 1] = self.narrow[n](levels[n + 1])
            levels[n] = self.down[n](torch.cat([functional.interpolate(levels[n + 1], scale_factor=2.0), levels[n]], 1))
        for n, (shrink, up) in enumerate(zip(self.shrink, self.up, strict=True)):
            levels[n + 1] = up(torch.cat([shrink(levels[n]), levels[n + 1]], 1))
        return levels


class DistributionHead(nn.Module):
    def __init__(self, inputs: int, finest: int, class_count: int) -> None:
        super().__init__()
        box, kind = max(finest // 4, 4 * BINS), max(finest, min(class_count, 100))
        self.box = nn.Sequential(Conv(inputs, box), Conv(box, box), nn.Conv2d(box, 4 * BINS, 1))
        self.kind = nn.Sequential(Conv(inputs, kind), Conv(kind, kind), _rarely(kind, class_count))
        with torch.no_grad():  # boxes begin at the size of a stoma, not of the frame
            self.box.get_parameter("2.bias").copy_(torch.arange(4 * BINS) % BINS / -2)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return self.box(x), self.kind(x)


class ObjectnessHead(nn.Module):
    def __init__(self, inputs: int, finest: int, class_count: int) -> None:
        super().__init__()
        self.enter = Conv(inputs, finest, 1)
        self.place = nn.Sequential(Conv(finest, finest), Conv(finest, finest))
        self.kind = nn.Sequential(Conv(finest, finest), Conv(finest, finest), nn.Conv2d(finest, class_count, 1))
        self.box, self.objectness = nn.Conv2d(finest, 4, 1), _rarely(finest, 1)
        with torch.no_grad():
            self.get_parameter("box.bias")[2:] = math.log(4)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = self.enter(x)
        place = self.place(x)
        return torch.cat([self.box(place), self.objectness(place)], 1), self.kind(x)


class Focus(nn.Module):
    """Each 2×2 block of pixels becomes channels."""

    def forward(self, x: Tensor) -> Tensor:
        return functional.pixel_unshuffle(x, 2)


def _c2f_backbone(widths: list[int], depth: int) -> list[nn.Module]:
    stages = [
        nn.Sequential(Conv(narrow, wide, stride=2), C2f(wide, wide, repeats * depth))
        for (narrow, wide), repeats in zip(pairwise(widths), (1, 2, 2, 1), strict=True)
    ]
    stages[-1].append(SPPF(widths[-1], widths[-1], widths[-1] // 2))
    return [Conv(3, widths[0], stride=2), *stages]


def _darknet(widths: list[int], depth: int) -> list[nn.Module]:
    stages = [
        nn.Sequential(Conv(narrow, wide, stride=2), CSP(wide, wide, repeats * depth, residual=wide != widths[-1]))
        for (narrow, wide), repeats in zip(pairwise(widths), (1, 3, 3, 1), strict=True)
    ]
    stages[-1].insert(1, SPPF(widths[-1], widths[-1], widths[-1] // 2))
    return [nn.Sequential(Focus(), Conv(12, widths[0])), *stages]


def _rarely(inputs: int, outputs: int) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, 1)
    nn.init.constant_(layer.get_parameter("bias"), RARE)
    return layer


def _cells(images: Tensor, levels: list[Tensor]) -> tuple[Tensor, Tensor]:
    cells = []
    for level in levels:
        rows, columns = map(int, level.shape[2:])
        stride = int(images.shape[2]) // rows
        centres = (torch.cartesian_prod(torch.arange(rows), torch.arange(columns)).flip(1) + 0.5) * stride
        cells.append(functional.pad(centres, (0, 1), value=stride))
    table = torch.cat(cells).to(images.device)
    if torch.jit.is_tracing():  # one constant, not the sums behind it
        table = torch.tensor(table.tolist())
    return table[:, :2], table[:, 2:]
