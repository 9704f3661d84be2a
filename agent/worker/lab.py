"""Keeps a worker running with the model loaded."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from math import inf
from pathlib import Path
from typing import Any

from agent.config import Model
from agent.errors import StomataError
from agent.worker.process import Worker
from agent.worker.results import Examined, LoadedModel

log = logging.getLogger(__name__)


class Lab:
    """The worker and its model, which all cameras share."""

    def __init__(
        self, worker: Worker, settings: Model, cache_dir: Path | None, lesson: Callable[[], Path | None]
    ) -> None:
        self.worker = worker
        self.settings = settings
        self._cache_dir, self._lesson = cache_dir, lesson
        self.model: LoadedModel | None = None
        self.loading = False
        self.long_call_ends = -inf  # real monotonic time at which loading or teaching ended, or must end

    def ready(self) -> LoadedModel:
        """Starts a worker and loads the model, unless that is done."""
        if self.model is None or not self.worker.usable:
            self.model, self.loading = None, True
            try:
                self.worker.start()
                model = self._long_call(
                    self.settings.load_timeout, "load", self.settings, self._cache_dir, self._lesson()
                )
            finally:
                self.loading = False
            log.info("Model %s runs on %s", model.hash[:12], model.provider)
            self.model = model
            return model
        return self.model

    def unload(self) -> None:
        self.model = None

    def study(self, method: str, *arguments: object, within: timedelta) -> Any:
        """Slow work with the model, such as teaching."""
        self.ready()
        return self._long_call(within, method, *arguments)

    def examine(self, camera_id: str, leaf_id: str) -> Examined:
        try:
            return self.worker.call("examine", camera_id, leaf_id, timeout=self.settings.timeout)
        except StomataError:
            self.unload()  # an accelerator that has failed once recovers only in a new process
            raise

    def _long_call(self, timeout: timedelta, method: str, *arguments: object) -> Any:
        self.long_call_ends = time.monotonic() + timeout.total_seconds()
        try:
            return self.worker.call(method, *arguments, timeout=timeout)
        finally:
            self.long_call_ends = time.monotonic()
