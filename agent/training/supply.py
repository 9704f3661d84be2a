"""Brings drawn examples from the worker processes to the training loop."""

import os
import queue
import threading
from collections.abc import Iterator

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from agent.training.drawn import DrawnLeaves


class Supply:
    """Hands over the leaves that have been drawn so far, without ever holding up the training."""

    def __init__(self, leaves: DrawnLeaves, device: str) -> None:
        workers = max(1, len(os.sched_getaffinity(0)) - 3)
        self._deliveries: Iterator[list[Tensor]] = iter(
            DataLoader(leaves, None, num_workers=workers, collate_fn=_tensors, pin_memory=device == "cuda")
        )
        self._ready: queue.Queue[list[Tensor] | Exception] = queue.Queue(8)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._collect, daemon=True)

    def __enter__(self) -> "Supply":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        while not self._ready.empty():
            self._ready.get()
        self._thread.join()

    def take(self, wait: bool) -> list[list[Tensor]]:
        taken = []
        for _ in range(max(2 * wait, self._ready.qsize())):
            if isinstance(delivery := self._ready.get(), Exception):
                raise delivery
            taken.append(delivery)
        return taken

    def _collect(self) -> None:
        try:
            while not self._stop.is_set():
                self._ready.put(next(self._deliveries))
        except Exception as error:
            self._ready.put(error)


def _tensors(examples: object) -> list[Tensor]:
    return [torch.from_numpy(array) for array in vars(examples).values()]
