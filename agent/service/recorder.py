"""Turns measurements into readings, and stores them."""

import json
import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from operator import methodcaller
from typing import Any
from uuid import uuid4

from agent.clock import Clock, parse_timestamp, timestamp
from agent.config import Config
from agent.findings import Status, Stoma
from agent.history.database import HistoryError
from agent.history.pictures import Pictures
from agent.history.store import History
from agent.host.clock_trust import is_trusted
from agent.reading import Reading
from agent.service.loop import Loop, Part
from agent.service.scales import Scales
from agent.service.station import Measurement
from agent.service.timetable import Timetable

log = logging.getLogger(__name__)

MIN_FRESH_S = 30.0
MAX_UNSTORED = 1000
RETRY_S = 10.0
_OPTICS = {
    *("source", "width", "height", "pixel_format", "um_per_px"),
    *("focus", "focus_sweep", "exposure", "white_balance_k"),
}


class Recorder(Part):
    """Readings that a full disk refuses wait in memory."""

    def __init__(
        self,
        config: Config,
        loop: Loop,
        clock: Clock,
        timetable: Timetable,
        history: History,
        pictures: Pictures,
        scales: Scales,
    ) -> None:
        self._config, self._loop, self._clock, self._timetable = config, loop, clock, timetable
        self._history, self._pictures, self._scales = history, pictures, scales
        self._unstored: deque[tuple[Reading, Sequence[Stoma], float, Sequence[int | None]]] = deque(maxlen=MAX_UNSTORED)
        self._retry_at = 0.0
        # What a faulty capture cannot tell (the model, the frame's size), kept so that a fault starts no new series.
        self._known: dict[str, Any] = history.recall("recorder", {})
        self.latest: dict[str, Reading] = {}
        self.history_problem: str | None = None
        self.picture_problem: str | None = None

    def record(self, measurement: Measurement) -> None:
        measurement = replace(measurement, camera=self._scales.calibrated(measurement.camera))
        reading = self._with_picture(self._reading(measurement), measurement)
        for part in self._loop.parts:
            [reading] = self._loop.attempt(part.complete, reading) or [reading]
        ratio = "" if reading.open_ratio is None else f", {reading.open} of {reading.open + reading.closed} open"
        log.info("%s: %s%s", reading.camera, reading.status, f", {reading.fault}" if reading.fault else ratio)
        fresh_until = measurement.taken_monotonic + max(MIN_FRESH_S, self._timetable.interval_s)
        self._unstored.append((reading, measurement.analysis.stomata, fresh_until, measurement.followed.tracks))
        self._store()

    def tick(self) -> None:
        if self._unstored and self._clock.monotonic() >= self._retry_at:
            self._store()

    def health(self) -> dict[str, Any]:
        return {"cameras": {camera: reading.status.value for camera, reading in self.latest.items()}}

    def stop(self) -> None:
        self._store()

    def _store(self) -> None:
        while self._unstored:
            reading, stomata, fresh_until, tracks = self._unstored[0]
            try:
                with self._history.transaction():
                    self._history.add_reading(reading, stomata, fresh_until, tracks)
                    self._history.remember("recorder", self._known)
            except HistoryError as error:
                self.history_problem, self._retry_at = str(error), self._clock.monotonic() + RETRY_S
                self._pictures.make_room(0)
                return
            except Exception:
                self._unstored.popleft()  # or it would block all that follow
                raise
            self._unstored.popleft()
            self.history_problem = None
            self.latest[reading.camera] = reading
            if self._clock.monotonic() <= fresh_until:
                self._loop.each(methodcaller("on_reading", reading))

    def _with_picture(self, reading: Reading, measurement: Measurement) -> Reading:
        if measurement.frame is None:
            return reading
        try:
            picture = self._pictures.add(reading, measurement.frame.jpeg, measurement.annotated_jpeg)
        except OSError as error:
            self.picture_problem = f"Cannot store pictures: {error.strerror}"
            return reading
        self.picture_problem = None
        return replace(reading, picture=picture)

    def _reading(self, measurement: Measurement) -> Reading:
        camera, frame, analysis = measurement.camera, measurement.frame, measurement.analysis
        density = None
        if frame and camera.um_per_px and analysis.status is Status.OK:
            density = round(len(analysis.stomata) / (frame.width * frame.height * (camera.um_per_px / 1000) ** 2), 1)
        return Reading.of(
            analysis,
            id=str(uuid4()),
            taken_at=measurement.taken_at,
            device=self._config.device_id,
            camera=camera.id,
            followed=measurement.followed.pairs,
            open_ratio_change=measurement.followed.change,
            drift_px=measurement.followed.drift_px,
            density_per_mm2=density,
            lamp_on_s=measurement.lamp_on_s,
            model_hash=measurement.model and measurement.model.hash,
            leaf_id=measurement.leaf_id,
            series_id=self._series_id(measurement),
            live=int(camera.live),
            clock_trusted=int(self._clock_trusted(measurement)),
            fault=measurement.fault and measurement.fault.encode(errors="replace").decode(),
        )

    def _series_id(self, measurement: Measurement) -> str:
        camera, size_key = measurement.camera, f"size/{measurement.camera.id}"
        if measurement.model:
            self._known["model"] = measurement.model.hash
        if measurement.frame and camera.live:
            self._known[size_key] = [measurement.frame.width, measurement.frame.height]
        conditions = [
            measurement.leaf_id,
            self._known.get("model"),
            self._known.get(size_key),
            self._config.model.model_dump(include={"min_score", "min_readable"}),
            camera.model_dump(include=_OPTICS),
        ]
        return f"series-{sha256(json.dumps(conditions, sort_keys=True).encode()).hexdigest()[:12]}"

    def _clock_trusted(self, measurement: Measurement) -> bool:
        latest = self._known.get("latest_trusted")
        if trusted := is_trusted(measurement.taken_at, parse_timestamp(latest) if latest else None):
            self._known["latest_trusted"] = timestamp(measurement.taken_at)
        return trusted
