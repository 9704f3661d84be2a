"""Turns measurements into readings, and stores them."""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from math import inf
from operator import methodcaller
from typing import Any
from uuid import uuid4

from agent.advice.values import Climate
from agent.camera.capture import Frame
from agent.config import Camera, Config
from agent.core.clock import Clock
from agent.core.part import Dispatcher, Part
from agent.core.reading import Reading
from agent.daemon.series import Series
from agent.daemon.timetable import Timetable
from agent.mqtt.link import Link
from agent.storage.pictures import Pictures
from agent.storage.readonly import DamagedHistory, HistoryError
from agent.storage.store import History
from agent.storage.waiting import LostReadings, Waiting, WaitingReading
from agent.worker.client import Analysed, LoadedModel

log = logging.getLogger(__name__)

MIN_FRESH_S = 30.0
RETRY_S = 10.0


@dataclass(frozen=True)
class Measurement:
    camera: Camera
    leaf_id: str
    model: LoadedModel | None
    frame: Frame | None
    analysed: Analysed
    lamp_on_s: float | None
    fault: str | None
    climate: Climate


class Recorder(Part):
    """Readings that a full disk or a locked database refuses wait, and the loop tries them again."""

    def __init__(
        self,
        config: Config,
        loop: Dispatcher,
        clock: Clock,
        timetable: Timetable,
        history: History,
        pictures: Pictures,
        link: Link,
    ) -> None:
        self._device_id, self._loop, self._clock, self._timetable = config.device_id, loop, clock, timetable
        self._history, self._pictures, self._link = history, pictures, link
        self._series = Series(config.model, history)
        self._lock = threading.Lock()
        self._waiting = Waiting(config.data_dir)
        self._retry_at = -inf  # the last run may have left some
        self.latest: dict[str, Reading] = {}
        self.history_problem: str | None = None
        self.picture_problem: str | None = None

    def record(self, measurement: Measurement) -> Reading:
        fresh_until = self._clock.monotonic() + max(MIN_FRESH_S, self._timetable.interval_s)
        with self._lock:
            reading = self._with_picture(self._reading(measurement), measurement)
            ratio = "" if reading.open_ratio is None else f", {reading.open} of {reading.open + reading.closed} open"
            log.info("%s: %s%s", reading.camera, reading.status, f", {reading.fault}" if reading.fault else ratio)
            self._waiting.add(WaitingReading(reading, measurement.analysed.analysis.stomata, fresh_until))
            self._store()
        return reading

    def tick(self) -> None:
        if self._clock.monotonic() >= self._retry_at:
            with self._lock:
                self._retry_at = inf
                self._store()
            self._link.flush()

    def health(self) -> dict[str, Any]:
        return {"cameras": {camera: reading.status.value for camera, reading in self.latest.items()}}

    def stop(self) -> None:
        with self._lock:
            with suppress(DamagedHistory):
                self._store()
            self._waiting.keep()

    def _store(self) -> None:
        while waiting := self._waiting.oldest:
            reading, fresh_until = waiting.reading, waiting.fresh_until
            try:
                with self._history.transaction():
                    if not (waiting.file and self._history.holds(reading)):  # a crash may have left its file behind
                        self._history.add_reading(reading, waiting.stomata, fresh_until)
                        self._series.save(reading)
            except HistoryError as error:
                self.history_problem, self._retry_at = str(error), self._clock.monotonic() + RETRY_S
                self._pictures.make_room(0)
                with suppress(LostReadings):  # they are still in memory
                    self._waiting.keep()
                return
            except DamagedHistory:
                raise  # it waits for the new database
            except Exception:
                self._waiting.drop_oldest()  # or it would block all that follow
                raise
            self._waiting.drop_oldest()
            self.history_problem = None
            self.latest = self.latest | {reading.camera: reading}
            if self._clock.monotonic() <= fresh_until:
                self._loop.broadcast(methodcaller("on_reading", reading))

    def _with_picture(self, reading: Reading, measurement: Measurement) -> Reading:
        if measurement.frame is None:
            return reading
        try:
            picture = self._pictures.add(reading, measurement.frame.jpeg, measurement.analysed.annotated_jpeg)
        except OSError as error:
            self.picture_problem = f"Cannot store pictures: {error.strerror}"
            return reading
        self.picture_problem = None
        return replace(reading, picture=picture)

    def _reading(self, measurement: Measurement) -> Reading:
        camera, frame = measurement.camera, measurement.frame
        analysis, model_hash = measurement.analysed.analysis, measurement.model.hash if measurement.model else None
        taken_at = self._clock.now() - timedelta(milliseconds=analysis.analysis_ms)
        return Reading.of(
            analysis,
            camera.um_per_px,
            id=str(uuid4()),
            taken_at=taken_at,
            device=self._device_id,
            camera=camera.id,
            lamp_on_s=measurement.lamp_on_s,
            model_hash=model_hash,
            leaf_id=measurement.leaf_id,
            series_id=self._series.id_for(camera, measurement.leaf_id, model_hash, frame),
            live=int(camera.live),
            clock_trusted=int(self._series.clock_trusted(taken_at)),
            fault=measurement.fault and measurement.fault.encode(errors="replace").decode(),
            **measurement.climate.summary(),
        )
