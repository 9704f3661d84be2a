"""Alerts for what is wrong with the device itself."""

from collections import Counter

from agent.findings import Status
from agent.history.pictures import MB, Pictures
from agent.history.store import History
from agent.reading import Reading
from agent.service.alerts import Alerts
from agent.service.loop import Part
from agent.service.measuring import Measuring
from agent.service.recorder import Recorder
from agent.worker.lab import Lab

GOOD_READINGS_TO_CLEAR = 2  # so that a camera that fails every other time raises one alert
_CODES = {Status.CAMERA_FAULT: "camera_fault", Status.FROZEN: "camera_fault", Status.MODEL_FAULT: "model_fault"}


class Faults(Part):
    def __init__(
        self, alerts: Alerts, history: History, pictures: Pictures, recorder: Recorder, measuring: Measuring, lab: Lab
    ) -> None:
        self._alerts, self._history, self._pictures = alerts, history, pictures
        self._recorder, self._measuring, self._lab = recorder, measuring, lab
        self._good_in_a_row: Counter[tuple[str, str]] = Counter()

    def start(self) -> None:
        folder = self._history.set_aside_in
        damage = f"The database was damaged and a new one was begun. The old one is kept in {folder}"
        self._alerts.set("history_damaged", damage if folder else None, "critical")
        for alert in self._alerts.standing:
            if alert["camera"] and alert["camera"] not in self._measuring.stations:
                self._alerts.set(alert["code"], None, camera=alert["camera"])
        self._check_disk()

    def tick(self) -> None:
        self._alerts.set("storage_fault", self._recorder.history_problem or self._recorder.picture_problem, "critical")
        if not self._measuring.busy or self._recorder.latest:  # not before the lamps have been tried
            for camera, station in self._measuring.stations.items():
                self._alerts.set("lamp_stuck", station.lamp.stuck if station.lamp else None, "critical", camera)
        if model := self._lab.model:
            fallback = model.fallback and f"The model runs on {model.provider}: {model.fallback}"
            self._alerts.set("provider_fallback", fallback)

    def on_reading(self, reading: Reading) -> None:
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
