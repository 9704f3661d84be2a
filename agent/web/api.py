"""The read-only JSON API."""

from datetime import date
from sqlite3 import Connection
from typing import Literal

from flask import Blueprint, abort, request
from pydantic import AwareDatetime, BaseModel, Field

from agent.core.clock import timestamp
from agent.storage import frames, timeline
from agent.storage.crops import picture_size
from agent.storage.readonly import Record
from agent.teaching.label_store import count_labels, stored_frames
from agent.teaching.suggestions import suggestions, with_labels
from agent.web.backend import backend

routes = Blueprint("api", __name__, url_prefix="/api")

FILM_FRAMES = 48
_YEARS = 1970, 9000


class _Range(BaseModel):
    range: Literal["day", "week", "season"] = "day"
    day: date | None = Field(default=None, ge=date(_YEARS[0], 1, 1), le=date(_YEARS[1], 1, 1))


class _Moment(BaseModel):
    at: AwareDatetime


@routes.get("/now")
def now() -> Record:
    config = backend.config
    health, advice = backend.on_loop(backend.health), backend.on_loop(backend.advice)
    with backend.read_only() as connection:
        cameras = [
            {
                "id": camera.id,
                "live": camera.live,
                "simulated": camera.simulated,
                "lamp": camera.lamp is not None,
                "um_per_px": backend.scales.calibrated(camera).um_per_px,
                "reading": frames.newest(connection, camera.id),
            }
            for camera in config.cameras
        ]
    at = backend.clock.now()
    local = {"zone": str(config.zone), "today": at.astimezone(config.zone).date().isoformat()}
    return {
        "device": config.device_id,
        "at": timestamp(at),
        **local,
        "cameras": cameras,
        "advice": advice and advice.model_dump(mode="json", by_alias=True),
        "health": health,
    }


@routes.get("/cameras/<camera>/history")
def history(camera: str) -> Record:
    asked, zone = _Range.model_validate(request.args.to_dict()), backend.config.zone
    last_day = asked.day or backend.clock.now().astimezone(zone).date()
    with backend.read_only() as connection:
        return timeline.timeline(connection, backend.camera(camera).id, asked.range, last_day, zone)


@routes.get("/cameras/<camera>/nearest")
def nearest(camera: str) -> Record:
    at = _Moment.model_validate(request.args.to_dict()).at
    if not _YEARS[0] <= at.year <= _YEARS[1]:
        abort(400, "at: the year is out of range")
    with backend.read_only() as connection:
        reading = frames.nearest(connection, backend.camera(camera).id, at)
        return _frame(connection, reading or abort(404, "This camera has no readings yet"))


@routes.get("/readings/<reading_id>")
def reading(reading_id: str) -> Record:
    with backend.read_only() as connection:
        return _frame(connection, backend.reading(reading_id))


@routes.get("/readings/<reading_id>/tracks/<int(max=1000000000000):track>")
def film_strip(reading_id: str, track: int) -> Record:
    with backend.read_only() as connection:
        sightings = frames.film_strip(connection, backend.reading(reading_id), track, backend.config.zone)
    shown = frames.spread(sightings, FILM_FRAMES)
    for sighting in shown:
        sighting["picture"] = backend.picture(sighting) is not None
    return {"sightings": shown}


@routes.get("/teaching")
def teaching() -> Record:
    part = backend.teaching
    running = part.running  # read first, so that a finished job never comes with the report before it
    with backend.read_only() as connection:
        labels = count_labels(connection)
    return {
        "running": running,
        "problem": part.problem,
        "taught": part.lessons.in_force() is not None,
        "report": part.lessons.last_report(),
        "labels": labels,
    }


@routes.get("/cameras/<camera>/to-label")
def to_label(camera: str) -> Record:
    with backend.read_only() as connection:
        return suggestions(connection, backend.camera(camera).id, backend.config.data_dir)


def _frame(connection: Connection, reading: Record) -> Record:
    before, after = frames.beside(connection, reading["camera"], reading["taken_at"])
    stored = next(iter(stored_frames(connection, reading["id"])), None)
    picture = backend.picture(reading)
    return {
        "reading": reading,
        "size": picture and picture_size(picture),
        "stomata": with_labels(frames.stomata(connection, reading["id"]), stored),
        "exhaustive": bool(stored and stored.exhaustive),
        "advice": timeline.advice_at(connection, reading["taken_at"]),
        "previous": before and before["id"],
        "next": after and after["id"],
    }
