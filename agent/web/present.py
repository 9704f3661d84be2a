"""What is true now. The page shows these words as they are, and infers nothing."""

from sqlite3 import Connection
from typing import Literal

from agent.config import Camera
from agent.core.clock import parse_timestamp, timestamp
from agent.storage import frames
from agent.storage.readonly import Record
from agent.storage.timeline import MISSED
from agent.web.backend import backend

Condition = Literal["paused", "waiting", "new_leaf", "overdue", "refused", "measuring"]

FRESH_FOR_S = 120.0  # at the least, since a capture takes time however often it is asked for


def present() -> Record:
    config = backend.config
    health, advice = backend.on_loop(backend.health), backend.on_loop(backend.advice)
    with backend.read_only() as connection:
        cameras = [_camera(connection, camera, camera.id in health["paused"]) for camera in config.cameras]
    at = backend.clock.now()
    return {
        "device": config.device_id,
        "at": timestamp(at),
        "zone": str(config.zone),
        "today": at.astimezone(config.zone).date().isoformat(),
        "cameras": cameras,
        "advice": advice and advice.model_dump(mode="json", by_alias=True),
        "health": health,
    }


def running_model() -> Record:
    """From the worker, which runs untaught if it cannot use the lesson that is stored."""
    health = backend.on_loop(backend.health)
    return {
        "state": health["model"],
        "hash": health["model_hash"],
        "taught_at": backend.teaching.lessons.taught_at(health["model_hash"]),
        "fallback": health["provider_fallback"],
    }


def _camera(connection: Connection, camera: Camera, paused: bool) -> Record:
    reading = frames.newest(connection, camera.id)
    condition = _condition(camera, reading)
    scale = backend.scales.calibrated(camera)
    return {
        "id": camera.id,
        "live": camera.live,
        "simulated": camera.simulated,
        "lamp": camera.lamp is not None,
        "um_per_px": scale.um_per_px,
        "scale_measured": scale is not camera,
        "condition": "paused" if paused else condition,
        "current": condition in ("refused", "measuring") and not paused,
        "leaf_changed": condition == "new_leaf",
        "reading": reading,
    }


def _condition(camera: Camera, reading: Record | None) -> Condition:
    if reading is None:
        return "waiting"
    if reading["leaf_id"] != backend.leaf(camera.id):
        return "new_leaf"
    age_s = (backend.clock.now() - parse_timestamp(reading["taken_at"])).total_seconds()
    if abs(age_s) > max(FRESH_FOR_S, MISSED * backend.interval_s()):
        return "overdue"
    return "measuring" if reading["status"] == "ok" else "refused"
