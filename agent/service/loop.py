"""The daemon's main thread. Parts run on it one at a time, so they need no locks, and none may block."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from math import inf
from operator import methodcaller
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from agent.clock import Clock
from agent.command import Command
from agent.errors import StomataError
from agent.history.database import DamagedHistory
from agent.reading import Reading

log = logging.getLogger(__name__)

T = TypeVar("T")


class Part:
    """One job of the daemon. Override what it needs. An exception is logged, and the other parts go on."""

    busy = False  # work is under way on another thread, so a fast clock must not skip

    def start(self) -> None:
        """An exception here does stop the daemon."""

    def tick(self) -> None:
        """Called after anything happens, and at least once a second (once a stride on a fast clock)."""

    def due_in(self) -> float:
        """Seconds until it needs a tick on the dot."""
        return inf

    def complete(self, reading: Reading) -> Reading:
        """May add to a reading before it is stored."""
        return reading

    def on_reading(self, reading: Reading) -> None:
        """A fresh reading has been stored."""

    def on_command(self, command: Command) -> None:
        pass

    def on_connect(self) -> None:
        """The broker is there, and may have forgotten everything."""

    def health(self) -> dict[str, Any]:
        """Its keys in the `health` message."""
        return {}

    def stop(self) -> None:
        """Parts stop in reverse order, while the broker is still connected."""


class Loop:
    def __init__(self, clock: Clock) -> None:
        self.parts: list[Part] = []
        self._clock = clock
        self._inbox: SimpleQueue[Callable[[], object]] = SimpleQueue()  # safe in signal handlers
        self._stopping = False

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

    def each(self, ask: Callable[[Part], T]) -> list[T]:
        """The answers of the parts that did not fail."""
        return [answer for part in self.parts for answer in self.attempt(ask, part)]

    def attempt(self, job: Callable[..., T], *arguments: object) -> list[T]:
        """The job's result, or nothing if it failed."""
        try:
            return [job(*arguments)]
        except DamagedHistory:
            raise  # the next start sets the file aside
        except StomataError as error:
            log.error("%s", error)
        except Exception:
            log.exception("A part of the daemon failed")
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
            while not self._stopping:
                self.each(methodcaller("tick"))
                if any(part.busy for part in self.parts):
                    self._serve(0.2)
                else:
                    self._clock.idle(max(0.0, min(self.each(methodcaller("due_in")), default=inf)), self._serve)
        finally:
            for part in reversed(started):
                try:
                    part.stop()
                except Exception:
                    log.exception("A part of the daemon did not stop cleanly")

    def _serve(self, timeout: float) -> bool:
        try:
            job = self._inbox.get(timeout=timeout)
        except Empty:
            return False
        self.attempt(job)
        return True
