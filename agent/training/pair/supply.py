"""Brings drawn examples from the worker processes to the training loop."""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from agent.training.pair.drawn import DrawnLeaves

# Without a GPU, drawing competes with training for the cores. Once there is some variety, it is rationed.
UNRATIONED, RATION_S = 30, 3.5


class Supply:
    """Hands over the leaves that have been drawn so far, without ever holding up the training."""

    def __init__(self, leaves: Callable[[], DrawnLeaves], device: str) -> None:
        """Drawing begins at the first `take`."""
        self._leaves, self._device = leaves, device
        self._ready: queue.Queue[list[Tensor] | Exception] = queue.Queue(8)
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self._taken, self._taken_at = 0, 0.0

    def __enter__(self) -> "Supply":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        while not self._ready.empty():
            self._ready.get()
        if self._thread:
            self._thread.join()

    def take(self) -> list[list[Tensor]]:
        due = self._ready.qsize()
        if self._device == "cpu" and self._taken >= UNRATIONED:
            due = min(due, int(time.monotonic() > self._taken_at + RATION_S))
        if not self._thread:
            workers, pinned = max(1, len(os.sched_getaffinity(0)) - 3), self._device == "cuda"
            loader = DataLoader(self._leaves(), None, num_workers=workers, collate_fn=_tensors, pin_memory=pinned)
            self._thread = threading.Thread(target=self._collect, args=[iter(loader)], daemon=True)
            self._thread.start()
            due = 2
        taken = []
        for _ in range(due):
            if isinstance(delivery := self._ready.get(), Exception):
                raise delivery
            taken.append(delivery)
            self._taken, self._taken_at = self._taken + 1, time.monotonic()
        return taken

    def _collect(self, deliveries: Iterator[list[Tensor]]) -> None:
        try:
            while not self._stop.is_set():
                self._ready.put(next(deliveries))
        except Exception as error:
            self._ready.put(error)


def _tensors(examples: object) -> list[Tensor]:
    return [torch.from_numpy(array) for array in vars(examples).values()]
