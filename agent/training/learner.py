"""One network in training: its optimiser, its schedule and the running average that is shipped."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from agent.training.pool import Pool

Loss = Callable[[nn.Module, nn.Module, Pool, int, Tensor], Tensor]  # network, its average, pool, batch, progress


@dataclass(frozen=True)
class AdamW:
    rate: float
    weight_decay = 0.05
    longest_gradient = 5.0

    def build(self, groups: list[dict], rate: Tensor) -> torch.optim.Optimizer:
        return torch.optim.AdamW(groups, rate, betas=(0.9, 0.98), fused=True, capturable=rate.is_cuda)


@dataclass(frozen=True)
class Sgd:
    rate: float
    momentum: float
    weight_decay: float
    longest_gradient = 10.0

    def build(self, groups: list[dict], rate: Tensor) -> torch.optim.Optimizer:
        return torch.optim.SGD(groups, rate, self.momentum, nesterov=True, fused=True)


def half_precision(batch: Tensor) -> torch.autocast:
    """Only where the hardware has it: emulated, it is slower than float."""
    native = batch.is_cuda or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(batch.device.type, torch.bfloat16, native, cache_enabled=False)


class Learner:
    def __init__(
        self, network: nn.Module, loss: Loss, pool: Pool, batch: int, optimizer: AdamW | Sgd, replay: bool = False
    ) -> None:
        """A GPU can `replay` a loss whose tensors always have the same shapes."""
        self.network = network.to(pool.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.network).eval().requires_grad_(False)
        self.pool, self.steps, self._loss, self._batch, self._descent = pool, 0, loss, batch, optimizer
        self._progress, rate = torch.zeros((), device=pool.device), torch.zeros((), device=pool.device)
        groups = [
            {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": optimizer.weight_decay},
            {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self._optimiser = optimizer.build(groups, rate)
        self._tracked = [[t for t in n.state_dict().values() if t.is_floating_point()] for n in (self.average, network)]
        self._update = _Replayed(self._descend) if replay and rate.is_cuda else self._descend

    def step(self, progress: float) -> Tensor:
        """Learns from one batch. `progress` runs from 0 to 1 over the whole training."""
        self.steps += 1
        self._progress.fill_(progress)
        for group in self._optimiser.param_groups:
            group["lr"].fill_(self._descent.rate * min(1, self.steps / 200) * min(1, 0.01 + 1.3 * (1 - progress)))
        loss = self._update()
        torch._foreach_lerp_(*self._tracked, max(0.001, 12 / (self.steps + 12)))  # type: ignore[call-overload]
        return loss

    def state(self) -> dict:
        parts = self.network, self.average, self._optimiser
        return {"steps": self.steps, "parts": [part.state_dict() for part in parts]}

    def restore(self, state: dict) -> None:
        self.steps = state["steps"]
        for part, saved in zip((self.network, self.average, self._optimiser), state["parts"], strict=True):
            part.load_state_dict(saved)
        for group in self._optimiser.param_groups:
            group["lr"] = group["lr"].to(self.pool.device)

    def _descend(self) -> Tensor:
        self._optimiser.zero_grad()
        loss = self._loss(self.network, self.average, self.pool, self._batch, self._progress)
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), self._descent.longest_gradient)
        self._optimiser.step()
        return loss.detach()


class _Replayed:
    """Records a step as a CUDA graph: with networks this small, launching kernels costs more than running them."""

    def __init__(self, step: Callable[[], Tensor]) -> None:
        self._step, self._graph = step, torch.cuda.CUDAGraph()
        self._result: Tensor | None = None

    def __call__(self) -> Tensor:
        if self._result is None:
            torch.cuda.synchronize()
            with torch.cuda.stream(torch.cuda.Stream()):
                for _ in range(3):  # lets cuDNN choose its kernels and the optimiser create its state
                    self._step()
            with torch.cuda.graph(self._graph, capture_error_mode="thread_local"):
                self._result = self._step()
        self._graph.replay()
        return self._result
