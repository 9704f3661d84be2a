"""Keeps examples on the training device, so that a GPU never waits for pictures."""

import numpy as np
import torch
from torch import Tensor


class Pool:
    """Real examples stay for good. Drawn ones replace the oldest drawn ones as they arrive."""

    def __init__(self, pictures: np.ndarray, truth: np.ndarray, weights: np.ndarray, room: int, device: str) -> None:
        self._real, self._room, self.device, self._added = len(pictures), room, device, 0
        self._filled = torch.zeros((), device=device)  # a tensor, so that a recorded step sees it grow
        self._ladder = torch.tensor(np.cumsum(weights)[:-1] / weights.sum(), dtype=torch.float32, device=device)
        self._pictures = torch.empty((self._real + room, *pictures.shape[1:]), dtype=torch.uint8, device=device)
        self._truth = torch.empty((self._real + room, *truth.shape[1:]), device=device)
        self._pictures[: self._real], self._truth[: self._real] = torch.from_numpy(pictures), torch.from_numpy(truth)

    def add(self, pictures: Tensor, truth: Tensor) -> None:
        slots = self._real + torch.arange(self._added, self._added + len(pictures), device=self.device) % self._room
        self._pictures[slots] = pictures.to(self.device, non_blocking=True)
        self._truth[slots] = truth.to(self.device, non_blocking=True)
        self._added += len(pictures)
        self._filled.fill_(min(self._added, self._room))

    def sample(self, real: int, drawn: int) -> tuple[Tensor, Tensor]:
        """Pictures and their truth, the real ones first."""
        weighted = torch.searchsorted(self._ladder, torch.rand(real, device=self.device))
        fresh = self._real + (torch.rand(drawn, device=self.device) * (self._filled - 0.1)).long()
        picks = torch.cat([weighted, fresh])
        # Whole words are gathered several times faster than single bytes.
        words = self._pictures.flatten(1).view(torch.int64)[picks]
        return words.view(torch.uint8).view(-1, *self._pictures.shape[1:]), self._truth[picks]
