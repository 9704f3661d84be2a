"""Decides which camera measures next, and runs the pipeline for it on the measuring thread."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from agent.camera.cameras import Cameras
from agent.camera.programs import TIMEOUT_S as PROGRAM_TIMEOUT_S
from agent.config import Config
from agent.core.command import Command
from agent.core.errors import StomataError, describe
from agent.core.part import Dispatcher, Part
from agent.daemon.alerts import Alerts
from agent.daemon.pipeline import Pipeline
from agent.daemon.timetable import Timetable
from agent.mqtt.sensors import ClimateSensors
from agent.storage.readonly import DamagedHistory
from agent.storage.store import History
from agent.worker.client import Worker

log = logging.getLogger(__name__)


class Scheduler(Part):
    """Requests for a camera that is already waiting merge. A pause survives a restart."""

    def __init__(
        self,
        config: Config,
        loop: Dispatcher,
        timetable: Timetable,
        history: History,
        worker: Worker,
        cameras: Cameras,
        sensors: ClimateSensors,
        pipeline: Pipeline,
        alerts: Alerts,
    ) -> None:
        self._loop, self._timetable, self._history, self._worker = loop, timetable, history, worker
        self._cameras, self._sensors, self._pipeline, self._alerts = cameras, sensors, pipeline, alerts
        self._saved_paused = history.saved("paused", list[str])
        self.paused = set(self._saved_paused.load() or []) & set(cameras.drivers)
        self._waiting: dict[str, None] = {}  # a queue without repeats
        self._failing: set[str | None] = set()  # cameras whose latest capture gave no reading at all
        self._progress_at = time.monotonic()
        longest_capture = max(camera.timeout for camera in config.cameras)
        self._budget_s = (2 * longest_capture + 2 * config.model.timeout).total_seconds() + 6 * PROGRAM_TIMEOUT_S

    @property
    def overdue(self) -> bool:
        """Work has outlasted all its deadlines together, so the daemon itself is at fault."""
        return time.monotonic() - max(self._progress_at, self._worker.long_call_ends) > self._budget_s

    @property
    def stalled(self) -> bool:
        return self.overdue or bool(self._failing)

    def start(self) -> None:
        self._saved_paused.save(sorted(self.paused))
        self._prepared = self._begin(self._prepare, None)

    def tick(self) -> None:
        if self._prepared.done() and self._timetable.take():  # or the first two captures would come together
            self._waiting |= dict.fromkeys(camera for camera in self._cameras.drivers if camera not in self.paused)
        if self.busy:
            return
        for name, driver in self._cameras.drivers.items():
            self._alerts.set("lamp_stuck", driver.lamp.stuck if driver.lamp else None, "critical", name)
        if not self._waiting:
            self._progress_at = time.monotonic()
            return
        camera, climate = next(iter(self._waiting)), self._sensors.climate
        del self._waiting[camera]
        self._begin(lambda: self._pipeline.run(self._cameras.drivers[camera], climate), camera)

    def due_in(self) -> float:
        return self._timetable.due_in()

    def on_command(self, command: Command) -> None:
        cameras = list(filter(command.concerns, self._cameras.drivers))
        if command.action == "capture":
            self._waiting |= dict.fromkeys(cameras)
        elif command.action == "pause":
            self._waiting = {camera: None for camera in self._waiting if camera not in cameras}
            self._set_paused(self.paused.union(cameras), "pause")
        elif command.action == "resume":
            self._set_paused(self.paused.difference(cameras), "resume")

    def health(self) -> dict[str, Any]:
        model = self._worker.model
        return {
            "paused": sorted(self.paused),
            "model": "loading" if self._worker.loading else "ready" if model else "unavailable",
            "model_hash": model and model.hash,
            "provider": model and model.provider,
            "provider_fallback": model and model.fallback,
        }

    def stop(self) -> None:
        self._cameras.close()

    def _set_paused(self, paused: set[str], event: str) -> None:
        changed, self.paused = paused ^ self.paused, paused
        with self._history.transaction():
            self._saved_paused.save(sorted(paused))
            for camera in sorted(changed):
                self._history.add_event(event, camera=camera)

    def _prepare(self) -> None:
        self._cameras.lamps_off()  # the last run may have been killed with one on
        with suppress(StomataError):  # the first capture tries again, and reports it
            self._worker.ready()

    def _begin(self, job: Callable[[], object], camera: str | None) -> "Future[object]":
        self.busy = True
        future = self._cameras.between_captures(job)
        future.add_done_callback(lambda done: self._loop.submit(lambda: self._finish(done.exception(), camera)))
        return future

    def _finish(self, error: BaseException | None, camera: str | None) -> None:
        self.busy, self._progress_at = False, time.monotonic()
        if error and (camera is None or isinstance(error, DamagedHistory)):
            raise error
        if error:
            log.error("%s: the capture gave no reading", camera, exc_info=error)
        self._failing = self._failing | {camera} if error else self._failing - {camera}
        problem = error and f"Captures give no reading: {describe(error)}"
        self._alerts.set("pipeline_fault", problem or None, "critical", camera)
