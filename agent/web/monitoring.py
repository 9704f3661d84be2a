"""`/healthz` and Prometheus `/metrics`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, get_args

from flask import Blueprint, Response

from agent.core.clock import parse_timestamp
from agent.core.command import MODES
from agent.storage.readonly import Record
from agent.web.backend import backend
from agent.web.present import Condition, present

if TYPE_CHECKING:
    from prometheus_client import Metric

routes = Blueprint("monitoring", __name__)

# A metric's name, its help, the key that it comes from, and the factor to base units.
_OF_A_READING = [
    ("open_ratio", "Open over readable stomata. Absent after a bad frame", "open_ratio", 1),
    ("open_ratio_low", "The lower end of the ratio's 95% interval", "open_ratio_low", 1),
    ("open_ratio_high", "The upper end of the ratio's 95% interval", "open_ratio_high", 1),
    ("mean_openness", "Pore width over pore length", "mean_openness", 1),
    ("relative_opening", "How wide the pores are against their own widest", "relative_opening", 1),
    ("relative_opening_error", "One standard error of the relative opening", "relative_opening_error", 1),
    ("mean_pore_width_pixels", "The mean width of the readable pores", "mean_pore_width_px", 1),
    ("mean_pore_width_meters", "The same, where the scale is known", "mean_pore_width_um", 1e-6),
    ("pixel_size_meters", "The scale of the newest frame", "um_per_px", 1e-6),
    ("reading_status_code", "The newest reading's status; 0 is ok", "status_code", 1),
    ("analysis_seconds", "How long the newest frame's analysis took", "analysis_ms", 1e-3),
]
_OF_TRUST = [
    ("trusted", "1 while a camera's readings may steer advice", "trusted"),
    ("trust_progress_ratio", "How far a camera is towards being trusted", "progress"),
]
_OF_HEALTH = [
    ("uptime_seconds", "Time since the daemon started", "uptime_s", 1),
    ("alerts", "Alerts that stand", "fault_count", 1),
    ("outbox_messages", "Messages that the broker has not acknowledged", "outbox_depth", 1),
    ("disk_free_bytes", "Free space in the data folder", "disk_free_mb", 1e6),
]
_OF_ADVICE = [
    ("advice_light_offset_percent", "Advised change of light", "light_offset_pct", 1),
    ("advice_temperature_offset_celsius", "Advised change of temperature", "temperature_offset_c", 1),
    ("advice_humidity_offset_percent", "Advised change of relative humidity", "humidity_offset_pct", 1),
    ("advice_reason_code", "Why the advice is what it is", "reason_code", 1),
    ("vpd_limit_pascals", "The driest air in which this crop stays open, once it is learnt", "vpd_limit_kpa", 1e3),
]
_OF_THE_CLIMATE = [
    ("air_temperature_celsius", "Absent while the sensor has no fresh value, as are the next", "temperature_c", 1),
    ("relative_humidity_ratio", "Of the air", "humidity_pct", 1e-2),
    ("vpd_pascals", "The air's vapour pressure deficit", "vpd_kpa", 1e3),
    ("light_moles_per_square_meter_second", "Photosynthetic light at the crop", "light_umol", 1e-6),
    ("co2_ratio", "CO2 in the air, by volume", "co2_ppm", 1e-6),
    ("leaf_temperature_celsius", "Of the leaf", "leaf_temperature_c", 1),
    ("grow_lamps_on", "1 while the grow lamps are on", "grow_lamps_on", 1),
]


@routes.get("/healthz")
def healthz() -> tuple[Record, int]:
    """Whether the daemon is doing its work. It needs no password, so it says no more than that."""
    return ({"status": "stalled"}, 503) if backend.on_loop(backend.stalled) else ({"status": "ok"}, 200)


@routes.get("/metrics")
def metrics() -> Response:
    from prometheus_client import generate_latest

    state = present() | {"climate": backend.on_loop(backend.climate).summary(), "connected": backend.connected()}
    return Response(generate_latest(_Snapshot(state)), content_type="text/plain; version=0.0.4; charset=utf-8")


class _Snapshot:
    def __init__(self, state: Record) -> None:
        self._state = state

    def collect(self) -> Iterator["Metric"]:
        health, advice = self._state["health"], self._state["advice"] or {}
        cameras = self._state["cameras"]
        readings = {camera["id"]: camera["reading"] for camera in cameras if camera["reading"]}
        # An old reading gives no gauges, or its chart would run on.
        current = {camera["id"]: camera["reading"] for camera in cameras if camera["current"]}
        for name, meaning, key, unit in _OF_A_READING:
            values = {(camera,): row[key] * unit for camera, row in current.items() if row[key] is not None}
            yield _gauge(name, meaning, ["camera"], values)
        times = {(camera,): parse_timestamp(row["taken_at"]).timestamp() for camera, row in readings.items()}
        yield _gauge("reading_timestamp_seconds", "When the newest reading was taken", ["camera"], times)
        states = "closed", "open", "unreadable"
        counts = {(camera, state): row[state] for camera, row in current.items() for state in states}
        yield _gauge("stomata", "Stomata in the newest frame", ["camera", "state"], counts)
        for source, table in (health, _OF_HEALTH), (advice, _OF_ADVICE), (self._state["climate"], _OF_THE_CLIMATE):
            for name, meaning, key, unit in table:
                yield _gauge(name, meaning, [], {(): source[key] * unit} if source.get(key) is not None else {})
        alerts = {(alert["code"], alert["camera"] or "", alert["severity"]): 1.0 for alert in health["faults"]}
        yield _gauge("alert", "1 while this alert stands", ["code", "camera", "severity"], alerts)
        conditions = {(each["id"], name): each["condition"] == name for each in cameras for name in get_args(Condition)}
        yield _gauge("camera_condition", "1 for the condition that a camera is in", ["camera", "condition"], conditions)
        yield _gauge("mode", "1 for the mode in force", ["mode"], {(mode,): health["mode"] == mode for mode in MODES})
        yield _gauge("broker_connected", "1 while the broker is connected", [], {(): self._state["connected"]})
        for name, meaning, key in _OF_TRUST:
            yield _gauge(name, meaning, ["camera"], {(camera,): row[key] for camera, row in health["trust"].items()})


def _gauge(name: str, meaning: str, labels: list[str], values: dict) -> "Metric":
    from prometheus_client.core import GaugeMetricFamily

    family = GaugeMetricFamily(f"stomata_{name}", meaning, labels=labels)
    for key, value in values.items():
        family.add_metric(key, float(value))
    return family
