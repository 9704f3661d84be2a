"""One network in training: its optimiser, its schedule and the running average that is shipped."""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from agent.training.pool import Pool

Loss = Callable[[nn.Module, nn.Module, Pool, int, Tensor], Tensor]  # network, its average, pool, batch, progress


class Learner:
    def __init__(self, network: nn.Module, loss: Loss, pool: Pool, batch: int, device: str) -> None:
        self.network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.network).eval().requires_grad_(False)
        self.pool, self.steps, self._loss, self._batch = pool, 0, loss, batch
        self._peak_rate = 3e-3 * min(1, math.sqrt(batch / 256))
        self._progress = torch.zeros((), device=device)
        groups = [
            {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": 0.05},
            {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
        ]
        rate = torch.zeros((), device=device)
        self._optimiser = torch.optim.AdamW(groups, rate, betas=(0.9, 0.98), fused=True, capturable=rate.is_cuda)
        self._tracked = [[t for t in n.state_dict().values() if t.is_floating_point()] for n in (self.average, network)]
        self._update = _Replayed(self._descend) if rate.is_cuda else self._descend

    def step(self, progress: float) -> Tensor:
        """Learns from one batch. `progress` runs from 0 to 1 over the whole training."""
        self.steps += 1
        self._progress.fill_(progress)
        for group in self._optimiser.param_groups:
            group["lr"].fill_(self._peak_rate * min(1, self.steps / 200) * min(1, 0.01 + 1.3 * (1 - progress)))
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

    def _descend(self) -> Tensor:
        self._optimiser.zero_grad()
        loss = self._loss(self.network, self.average, self.pool, self._batch, self._progress)
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 5.0)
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
