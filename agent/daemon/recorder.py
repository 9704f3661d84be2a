"""Turns measurements into readings, and stores them."""

import logging
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from operator import methodcaller
from typing import Any, NamedTuple
from uuid import uuid4

from agent.advice.values import Climate
from agent.camera.capture import Frame
from agent.camera.scales import Scales
from agent.config import Camera, Config
from agent.core.analysis import Stoma
from agent.core.clock import Clock
from agent.core.part import Dispatcher, Part
from agent.core.reading import Reading
from agent.daemon.series import Series
from agent.daemon.timetable import Timetable
from agent.mqtt.link import Link
from agent.storage.pictures import Pictures
from agent.storage.readonly import HistoryError
from agent.storage.store import History
from agent.worker.client import Analysed, LoadedModel

log = logging.getLogger(__name__)

MIN_FRESH_S = 30.0
MAX_UNSTORED = 1000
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


class _Unstored(NamedTuple):
    reading: Reading
    stomata: Sequence[Stoma]
    fresh_until: float


class Recorder(Part):
    """Readings that a full disk refuses wait in memory, and the loop tries them again."""

    def __init__(
        self,
        config: Config,
        loop: Dispatcher,
        clock: Clock,
        timetable: Timetable,
        history: History,
        pictures: Pictures,
        scales: Scales,
        link: Link,
    ) -> None:
        self._device_id, self._loop, self._clock, self._timetable = config.device_id, loop, clock, timetable
        self._history, self._pictures, self._scales, self._link = history, pictures, scales, link
        self._series = Series(config.model, history)
        self._lock = threading.Lock()
        self._unstored: deque[_Unstored] = deque(maxlen=MAX_UNSTORED)
        self._retry_at = 0.0
        self.latest: dict[str, Reading] = {}
        self.history_problem: str | None = None
        self.picture_problem: str | None = None

    def record(self, measurement: Measurement) -> Reading:
        fresh_until = self._clock.monotonic() + max(MIN_FRESH_S, self._timetable.interval_s)
        with self._lock:
            reading = self._with_picture(self._reading(measurement), measurement)
            ratio = "" if reading.open_ratio is None else f", {reading.open} of {reading.open + reading.closed} open"
            log.info("%s: %s%s", reading.camera, reading.status, f", {reading.fault}" if reading.fault else ratio)
            self._unstored.append(_Unstored(reading, measurement.analysed.analysis.stomata, fresh_until))
            self._store()
        return reading

    def tick(self) -> None:
        if self.history_problem and self._clock.monotonic() >= self._retry_at:
            with self._lock:
                self._store()
            self._link.flush()

    def health(self) -> dict[str, Any]:
        return {"cameras": {camera: reading.status.value for camera, reading in self.latest.items()}}

    def stop(self) -> None:
        with self._lock:
            self._store()

    def _store(self) -> None:
        while self._unstored:
            reading, stomata, fresh_until = self._unstored[0]
            try:
                with self._history.transaction():
                    self._history.add_reading(reading, stomata, fresh_until)
                    self._series.save(reading)
            except HistoryError as error:
                self.history_problem, self._retry_at = str(error), self._clock.monotonic() + RETRY_S
                self._pictures.make_room(0)
                return
            except Exception:
                self._unstored.popleft()  # or it would block all that follow
                raise
            self._unstored.popleft()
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
        camera, frame = self._scales.calibrated(measurement.camera), measurement.frame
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
