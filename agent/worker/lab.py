"""Keeps a worker running with the model loaded."""

import logging
import time
from math import inf
from pathlib import Path

from agent.config import Model
from agent.errors import StomataError
from agent.worker.process import Worker
from agent.worker.results import Examined, LoadedModel

log = logging.getLogger(__name__)


class Lab:
    """The worker and its model, which all cameras share."""

    def __init__(self, worker: Worker, settings: Model, cache_dir: Path) -> None:
        self.worker = worker
        self.settings = settings
        self._cache_dir = cache_dir
        self.model: LoadedModel | None = None
        self.loading = False
        self.loaded_by = -inf  # real monotonic time at which loading ended, or must end

    def ready(self) -> LoadedModel:
        """Starts a worker and loads the model, unless that is done."""
        if self.model is None or not self.worker.usable:
            self.model, self.loading = None, True
            self.loaded_by = time.monotonic() + self.settings.load_timeout.total_seconds()
            try:
                self.worker.start()
                model = self.worker.call("load", self.settings, self._cache_dir, timeout=self.settings.load_timeout)
            finally:
                self.loading, self.loaded_by = False, time.monotonic()
            log.info("Model %s runs on %s", model.hash[:12], model.provider)
            self.model = model
            return model
        return self.model

    def examine(self, camera_id: str, leaf_id: str) -> Examined:
        try:
            return self.worker.call("examine", camera_id, leaf_id, timeout=self.settings.timeout)
        except StomataError:
            self.model = None  # an accelerator that has failed once recovers only in a new process
            raise
