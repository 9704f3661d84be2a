"""The daemon's side of the worker: it keeps one running with the model loaded, and gives every call a deadline."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from agent.config import Model
from agent.core.analysis import Analysis
from agent.core.errors import StomataError
from agent.core.rpc import Proxy
from agent.worker.process import WorkerProcess

if TYPE_CHECKING:  # it imports OpenCV and onnxruntime
    from agent.worker.server import WorkerServer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LoadedModel:
    hash: str
    provider: str
    fallback: str | None  # why a better provider was passed over
    stale_lesson: bool = False  # it runs untaught, because the base model has changed


@dataclass(frozen=True)
class Analysed:
    analysis: Analysis
    annotated_jpeg: bytes | None = None
    leaf_map: dict[str, Any] | None = None  # for the next frame of this leaf


class Worker:
    """All cameras share it."""

    def __init__(
        self, process: WorkerProcess, settings: Model, cache_dir: Path | None, lesson: Callable[[], Path | None]
    ) -> None:
        self.process, self.settings = process, settings
        self._cache_dir, self._lesson = cache_dir, lesson
        self.model: LoadedModel | None = None
        self.loading = False
        self.long_call_ends = -inf  # real monotonic time at which loading or teaching ended, or must end

    def within(self, timeout: timedelta) -> "WorkerServer":
        """The server, with this deadline on each call."""
        return cast("WorkerServer", Proxy(lambda method, arguments: self.process.request(method, arguments, timeout)))

    def slowly(self, timeout: timedelta) -> "WorkerServer":
        """Like `within`, for loading and teaching, which the watchdog must wait for."""

        def send(method: str, arguments: tuple) -> Any:
            self.long_call_ends = time.monotonic() + timeout.total_seconds()
            try:
                return self.process.request(method, arguments, timeout)
            finally:
                self.long_call_ends = time.monotonic()

        return cast("WorkerServer", Proxy(send))

    def ready(self) -> LoadedModel:
        """Starts a worker and loads the model, unless that is done."""
        if self.model is None or not self.process.usable:
            self.model, self.loading = None, True
            try:
                self.process.start()
                self.model = self.slowly(self.settings.load_timeout).load(
                    self.settings, self._cache_dir, self._lesson()
                )
            finally:
                self.loading = False
            log.info("Model %s runs on %s", self.model.hash[:12], self.model.provider)
        return self.model

    def unload(self) -> None:
        self.model = None

    def analyse(self, leaf_map: dict[str, Any] | None = None, um_per_px: float | None = None) -> Analysed:
        """Of the frame that was captured last. With a scale, its annotated picture gets a scale bar."""
        try:
            return self.within(self.settings.timeout).analyse(leaf_map, um_per_px)
        except StomataError:
            self.unload()  # an accelerator that has failed once recovers only in a new process
            raise

    def kill_if_lost(self) -> None:
        if not self.process.usable:
            self.process.kill()
