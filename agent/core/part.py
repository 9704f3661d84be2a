"""What a subject offers to the daemon's loop, and what it may ask of it."""

from collections.abc import Callable
from concurrent.futures import Future
from math import inf
from typing import Any, Protocol, TypeVar

from agent.core.command import Command
from agent.core.reading import Reading

T = TypeVar("T")


class Part:
    """One job of the daemon. Override what it needs. An exception raises an alert, and the other parts go on."""

    busy = False  # work is under way on another thread, so a fast clock must not skip

    def start(self) -> None:
        """An exception here does stop the daemon."""

    def tick(self) -> None:
        """Called after anything happens, and at least once a second (once a stride on a fast clock)."""

    def due_in(self) -> float:
        """Seconds until it needs a tick on the dot."""
        return inf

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


class Dispatcher(Protocol):
    """The loop, as other threads see it."""

    def submit(self, job: Callable[[], T]) -> "Future[T]":
        """Runs `job` on the loop."""

    def broadcast(self, hook: Callable[[Part], object]) -> None:
        """Calls `hook` on the loop, with each part in turn."""
