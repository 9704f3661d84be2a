"""Decides which camera measures next, and keeps that work off the main thread."""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

from agent.capture.programs import TIMEOUT_S as PROGRAM_TIMEOUT_S
from agent.capture.shot import Shot
from agent.clock import Clock
from agent.command import Command
from agent.config import Config
from agent.errors import StomataError
from agent.service.controls import Controls
from agent.service.following import Following
from agent.service.loop import Loop, Part
from agent.service.station import Measurement, Station
from agent.service.timetable import Timetable
from agent.worker.lab import Lab

T = TypeVar("T")
OpenFraction = Callable[[str, datetime], float]  # of a simulated camera's leaf, at a moment


class Measuring(Part):
    """One camera at a time, since two streams can exhaust a USB bus. Requests for a waiting camera merge."""

    def __init__(
        self,
        config: Config,
        loop: Loop,
        clock: Clock,
        lab: Lab,
        timetable: Timetable,
        controls: Controls,
        following: Following,
        record: Callable[[Measurement], None],
        open_fraction: OpenFraction,
    ) -> None:
        self.stations = {camera.id: Station(camera, lab, clock) for camera in config.cameras}
        self._loop, self._clock, self._lab, self._following = loop, clock, lab, following
        self._timetable, self._controls, self._record, self._open_fraction = timetable, controls, record, open_fraction
        self._thread = ThreadPoolExecutor(1, "measuring")
        self._waiting: dict[str, None] = {}  # a queue without repeats
        self._shots: Counter[str] = Counter()
        self._progress_at = time.monotonic()
        longest_capture = max(camera.timeout for camera in config.cameras)
        self._budget_s = (2 * longest_capture + 2 * config.model.timeout).total_seconds() + 6 * PROGRAM_TIMEOUT_S

    @property
    def overdue(self) -> bool:
        """Work has outlasted all its deadlines together, so the daemon itself is at fault."""
        return time.monotonic() - max(self._progress_at, self._lab.long_call_ends) > self._budget_s

    def between_captures(self, job: Callable[[], T], previewed: str | None = None) -> "Future[T]":
        """Runs a job that needs the worker when no capture does. Any preview ends first, but for the camera named."""

        def alone() -> T:
            self._rest(but=previewed)
            return job()

        return self._thread.submit(alone)

    def start(self) -> None:
        self._prepared = self._begin(self._prepare, lambda _: None)

    def tick(self) -> None:
        if self._prepared.done() and self._timetable.take():  # or the first two captures would come together
            self._waiting |= dict.fromkeys(camera for camera in self.stations if camera not in self._controls.paused)
        if self.busy:
            return
        if not self._waiting:
            self._progress_at = time.monotonic()
            return
        camera = next(iter(self._waiting))
        del self._waiting[camera]
        station, leaf_id = self.stations[camera], self._controls.leaves[camera]
        shot = Shot(self._shots[camera], self._open_fraction(camera, self._clock.now()))
        self._shots[camera] += 1
        self._begin(
            lambda: self._following.follow(station.measure(shot, leaf_id)),
            lambda measurement: self._record(self._following.settle(measurement)),
        )

    def due_in(self) -> float:
        return self._timetable.due_in()

    def on_command(self, command: Command) -> None:
        cameras = filter(command.concerns, self.stations)
        if command.action == "capture":
            self._waiting |= dict.fromkeys(cameras)
        elif command.action == "pause":
            for camera in cameras:
                self._waiting.pop(camera, None)

    def health(self) -> dict[str, Any]:
        model = self._lab.model
        return {
            "model": "loading" if self._lab.loading else "ready" if model else "unavailable",
            "model_hash": model and model.hash,
            "provider": model and model.provider,
            "provider_fallback": model and model.fallback,
        }

    def stop(self) -> None:
        self._lab.worker.shut_down()
        self._thread.shutdown(cancel_futures=True)  # waits for the lamp to go off
        self._rest()
        self._lab.worker.kill()

    def _rest(self, but: str | None = None) -> None:
        for camera, station in self.stations.items():
            if camera != but:
                station.rest()

    def _prepare(self) -> None:
        for station in self.stations.values():
            if station.lamp:
                station.lamp.off()  # the last run may have been killed with it on
        with suppress(StomataError):  # the first capture tries again, and reports it
            self._lab.ready()

    def _begin(self, job: Callable[[], T], then: Callable[[T], None]) -> "Future[T]":
        def finish(done: "Future[T]") -> None:
            self.busy = False
            then(done.result())
            self._progress_at = time.monotonic()

        self.busy = True
        future = self.between_captures(job)
        future.add_done_callback(lambda done: self._loop.submit(lambda: finish(done)))
        return future
