"""Alerts for what is wrong with the device itself."""

from collections import Counter
from collections.abc import Collection

from agent.core.analysis import Status
from agent.core.clock import Clock
from agent.core.part import Part
from agent.core.reading import Reading
from agent.daemon.alerts import Alerts
from agent.daemon.loop import Loop
from agent.daemon.recorder import Recorder
from agent.storage.pictures import MB, Pictures
from agent.storage.store import History
from agent.worker.client import Worker

GOOD_READINGS_TO_CLEAR = 2  # so that a camera that fails every other time raises one alert
INTERNAL_FAULT_STANDS_S = 3600.0
_CODES = {Status.CAMERA_FAULT: "camera_fault", Status.FROZEN: "camera_fault", Status.MODEL_FAULT: "model_fault"}


class Faults(Part):
    def __init__(
        self,
        cameras: Collection[str],
        loop: Loop,
        clock: Clock,
        alerts: Alerts,
        history: History,
        pictures: Pictures,
        recorder: Recorder,
        worker: Worker,
    ) -> None:
        self._cameras, self._loop, self._clock, self._alerts = cameras, loop, clock, alerts
        self._history, self._pictures, self._recorder, self._worker = history, pictures, recorder, worker
        self._good_in_a_row: Counter[tuple[str, str]] = Counter()

    def start(self) -> None:
        self._alerts.set("history_damaged", self._history.mishap, "critical")
        for alert in self._alerts.standing:
            if alert["camera"] and alert["camera"] not in self._cameras:
                self._alerts.set(alert["code"], None, camera=alert["camera"])
        self._check_disk()

    def tick(self) -> None:
        self._alerts.set("history_damaged", self._history.mishap, "critical")
        self._alerts.set("storage_fault", self._recorder.history_problem or self._recorder.picture_problem, "critical")
        if model := self._worker.model:
            fallback = model.fallback and f"The model runs on {model.provider}: {model.fallback}"
            self._alerts.set("provider_fallback", fallback)
        failure = self._loop.failure
        if failure and self._clock.monotonic() < failure[1] + INTERNAL_FAULT_STANDS_S:
            self._alerts.set("internal_fault", f"A part of the daemon failed, and its log says more: {failure[0]}")
        else:
            self._alerts.set("internal_fault", None)

    def check_reading(self, reading: Reading) -> None:
        for code in ("camera_fault", "model_fault"):
            key = code, reading.camera
            if _CODES.get(reading.status) == code:
                self._good_in_a_row[key] = 0
                self._alerts.set(code, reading.fault or code, "critical", reading.camera)
            elif reading.status not in _CODES:
                self._good_in_a_row[key] += 1
                if self._good_in_a_row[key] >= GOOD_READINGS_TO_CLEAR:
                    self._alerts.set(code, None, camera=reading.camera)
        doubt = f"The clock went back, or was never set: it says {reading.taken_at:%Y-%m-%d %H:%M} UTC"
        self._alerts.set("clock_untrusted", None if reading.clock_trusted else doubt)
        self._check_disk()

    def _check_disk(self) -> None:
        free, wanted = self._pictures.free_bytes(), self._pictures.min_free_bytes
        if self._pictures.disk_low:
            self._alerts.set("disk_low", f"Only {free // MB} MB are free, so no pictures are stored")
        elif free >= wanted:
            self._alerts.set("disk_low", None)
