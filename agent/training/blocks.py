"""The parts that every network is built from."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Conv(nn.Sequential):
    """Convolution, batch norm, LeakyReLU: unlike SiLU and ReLU, it stays integer under symmetric INT8."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> None:
        convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        super().__init__(convolution, nn.BatchNorm2d(outputs, momentum=0.03), nn.LeakyReLU(0.1, inplace=True))


class C2f(nn.Module):
    """Half of the channels pass through bottlenecks, and every stage's output is merged."""

    def __init__(self, inputs: int, outputs: int, depth: int = 1, residual: bool = True) -> None:
        super().__init__()
        half, self.residual = outputs // 2, residual
        self.bypass, self.enter = Conv(inputs, half, 1), Conv(inputs, half, 1)
        self.bottlenecks = nn.ModuleList(self._bottleneck(half) for _ in range(depth))
        self.merge = Conv(len(self._merged([half] * (2 + depth))) * half, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        stages = [self.bypass(x), self.enter(x)]
        for bottleneck in self.bottlenecks:
            stages.append(stages[-1] + bottleneck(stages[-1]) if self.residual else bottleneck(stages[-1]))
        return self.merge(torch.cat(self._merged(stages), 1))

    def _bottleneck(self, channels: int) -> nn.Module:
        return nn.Sequential(Conv(channels, channels), Conv(channels, channels))

    def _merged(self, stages: list) -> list:
        return stages


class CSP(C2f):
    """CSPDarknet's block, the forerunner of C2f: lighter bottlenecks, and only the last is merged."""

    def _bottleneck(self, channels: int) -> nn.Module:
        return nn.Sequential(Conv(channels, channels, 1), Conv(channels, channels))

    def _merged(self, stages: list) -> list:
        return [stages[0], stages[-1]]


class SPPF(nn.Module):
    """Repeated max pooling, which lets a cell see its neighbouring stomata. It equals pools of 5, 9 and 13."""

    def __init__(self, inputs: int, outputs: int, pooled: int, with_input: bool = False) -> None:
        super().__init__()
        self.with_input = with_input
        self.enter, self.merge = Conv(inputs, pooled, 1), Conv(4 * pooled + with_input * inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        stages = [x] * self.with_input + [self.enter(x)]
        for _ in range(3):
            stages.append(functional.max_pool2d(stages[-1], 5, 1, 2))
        return self.merge(torch.cat(stages, 1))


class SqueezeExcite(nn.Module):
    """Weighs each channel by what the whole frame shows."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        squeezed = channels // 16
        self.weigh = nn.Sequential(
            nn.Linear(channels, squeezed), nn.ReLU(), nn.Linear(squeezed, channels), nn.Sigmoid()
        )

    def forward(self, x: Tensor) -> Tensor:
        return x * self.weigh(x.mean((2, 3)))[..., None, None]


class SelfAttention(nn.Module):
    """Adds to each cell what the cells most like it hold. It starts as the identity."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Conv2d(channels, n, 1) for n in (channels // 8, channels // 8, channels))
        self.gain, self.damping = nn.Parameter(torch.zeros(1)), (channels // 8) ** -0.5

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (part(x).flatten(2) for part in (self.query, self.key, self.value))
        heed = (query.transpose(1, 2) @ key * self.damping).softmax(2)
        return x + self.gain.to(x.dtype) * (value @ heed.transpose(1, 2)).reshape(x.shape)
