"""Works on many pictures at once. A core for each is far quicker than all cores on one after another."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8  # more would only queue for the interpreter
LARGE_PIXELS = 16_000_000


class ThreadPool:
    """Load networks inside its `with` block, so that they too keep to their share of the cores."""

    def __init__(self, jobs: int) -> None:
        self._cores = cv2.getNumThreads()
        self._count = max(1, min(jobs, self._cores, MOST_THREADS))
        self._pool = ThreadPoolExecutor(self._count)
        self._large = threading.Lock()

    def __enter__(self) -> "ThreadPool":
        cv2.setNumThreads(self._cores // self._count)
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(self._cores)

    def in_order(self, job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator["Future[Result]"]:
        """Runs only a little ahead of the caller, so that results cannot pile up."""
        ahead: deque[Future[Result]] = deque()
        for item in items:
            ahead.append(self._pool.submit(job, item))
            if len(ahead) > 2 * self._count:
                yield ahead.popleft()
        yield from ahead

    def room_for(self, size: tuple[int, int]) -> AbstractContextManager:
        """Large pictures take turns, or several would fill a small board's memory."""
        width, height = size
        return self._large if width * height > LARGE_PIXELS else nullcontext()
