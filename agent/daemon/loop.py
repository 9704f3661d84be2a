"""The daemon's main thread. Parts run on it one at a time, so they need no locks, and none may block."""

import logging
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from math import inf
from operator import methodcaller
from queue import Empty, SimpleQueue
from typing import TypeVar

from agent.core.clock import Clock
from agent.core.errors import describe
from agent.core.part import Part
from agent.storage.database import DamagedHistory, HistoryError
from agent.storage.waiting import LostReadings

log = logging.getLogger(__name__)

T = TypeVar("T")


class Loop:
    def __init__(self, clock: Clock) -> None:
        self.parts: list[Part] = []
        self._clock = clock
        self._inbox: SimpleQueue[Callable[[], object]] = SimpleQueue()  # safe in signal handlers
        self._stopping = self.started = False
        self.failure: tuple[str, float] | None = None  # the latest of any part or job, and when it came

    def submit(self, job: Callable[[], T]) -> "Future[T]":
        """From any thread: runs `job` on the loop."""
        future: Future[T] = Future()

        def run() -> None:
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
                raise

        self._inbox.put(run)
        return future

    def broadcast(self, hook: Callable[[Part], object]) -> None:
        """From any thread: calls `hook` on the loop, with each part in turn."""
        self.submit(lambda: self.each(hook))

    def each(self, ask: Callable[[Part], T]) -> list[T]:
        """The answers of the parts that did not fail."""
        return [answer for part in self.parts for answer in self.attempt(ask, part)]

    def attempt(self, job: Callable[..., T], *arguments: object) -> list[T]:
        """The job's result, or nothing if it failed."""
        try:
            return [job(*arguments)]
        except DamagedHistory:
            raise  # the next start sets the file aside
        except HistoryError as error:  # `storage_fault` reports the cause
            log.error("%s", error)
        except Exception as error:
            log.exception("A part of the daemon failed")
            self.failure = describe(error), self._clock.monotonic()
        return []

    def stop(self) -> None:
        """From any thread or signal handler."""
        self._stopping = True
        self._inbox.put(lambda: None)

    def run(self) -> None:
        started = []
        try:
            for part in self.parts:
                part.start()
                started.append(part)
            self.started = True
            while not self._stopping:
                self.each(methodcaller("tick"))
                if any(part.busy for part in self.parts):
                    self._serve(0.2)
                else:
                    self._clock.idle(max(0.0, min(self.each(methodcaller("due_in")), default=inf)), self._serve)
        finally:
            self._stop_all(reversed(started))

    @staticmethod
    def _stop_all(parts: Iterable[Part]) -> None:
        loss = None
        for part in parts:
            try:
                part.stop()
            except LostReadings as error:
                loss = error
            except (DamagedHistory, HistoryError) as error:
                log.error("%s", error)
            except Exception:
                log.exception("A part of the daemon did not stop cleanly")
        if loss:
            raise loss

    def _serve(self, timeout: float) -> bool:
        # A SimpleQueue that was just emptied waits for ever if the timeout passes before its wait begins.
        # Asking once without waiting prevents that.
        for block in False, True:
            try:
                job = self._inbox.get(block, timeout)
            except Empty:
                continue
            self.attempt(job)
            return True
        return False
