"""The read-only JSON API."""

from datetime import date, timedelta
from sqlite3 import Connection
from typing import Literal

from flask import Blueprint, abort, request
from pydantic import AwareDatetime, BaseModel, Field

from agent.camera.optics import Verdict, judge_scale
from agent.storage import frames, queries, timeline
from agent.storage.crops import picture_size
from agent.storage.readonly import Record, records
from agent.teaching.label_store import count_labels, stored_frames
from agent.teaching.suggestions import suggestions, with_labels
from agent.web.backend import backend
from agent.web.guard import logged_in
from agent.web.present import present, running_model

routes = Blueprint("api", __name__, url_prefix="/api")

FILM_FRAMES = 48
PICTURES_APART = timedelta(hours=1)  # once they have been thinned
_YEARS = 1970, 9000


class _Range(BaseModel):
    range: Literal["day", "week", "season"] = "day"
    day: date | None = Field(default=None, ge=date(_YEARS[0], 1, 1), le=date(_YEARS[1], 1, 1))


class _Nearest(BaseModel):
    at: AwareDatetime
    pictured: bool = False


class _Scale(BaseModel):
    um_per_px: float = Field(ge=0, allow_inf_nan=False)


@routes.get("/now")
def now() -> Record:
    return present() | {"logged_in": logged_in()}


@routes.get("/cameras/<camera>/history")
def history(camera: str) -> Record:
    asked, now = _Range.model_validate(request.args.to_dict()), backend.clock.now().astimezone(backend.config.zone)
    period = timeline.Period(backend.camera(camera).id, asked.range, asked.day or now.date(), backend.config.zone)
    with backend.read_only() as connection:
        return timeline.timeline(connection, period, now, backend.interval_s())


@routes.get("/cameras/<camera>/report")
def report(camera: str) -> Record:
    """Of that day, or else the newest."""
    day, zone = _Range.model_validate(request.args.to_dict()).day, backend.config.zone
    chosen = backend.camera(camera).id
    selection = timeline.Period(chosen, "day", day, zone).selection if day else queries.Selection(chosen)
    with backend.read_only() as connection:
        return {"report": next(iter(records(queries.reports(connection, selection, zone, 1).select())), None)}


@routes.get("/cameras/<camera>/nearest")
def nearest(camera: str) -> Record:
    asked = _Nearest.model_validate(request.args.to_dict())
    if not _YEARS[0] <= asked.at.year <= _YEARS[1]:
        abort(400, "at: the year is out of range")
    with backend.read_only() as connection:
        reading = frames.nearest(connection, backend.camera(camera).id, asked.at)
        if reading and asked.pictured and backend.pruned(reading):
            reading = next(filter(backend.picture, frames.around(connection, reading, PICTURES_APART)), reading)
        return _frame(connection, reading or abort(404, "This camera has no readings yet"))


@routes.get("/cameras/<camera>/scale")
def scale(camera: str) -> Record:
    return implied_by(camera, _Scale.model_validate(request.args.to_dict()).um_per_px)._asdict()


def implied_by(camera: str, um_per_px: float) -> Verdict:
    """What a scale would mean for the last leaf that this camera saw clearly."""
    with backend.read_only() as connection:
        reading = frames.newest_clear(connection, backend.camera(camera).id)
        boxes = [stoma["box"] for stoma in frames.stomata(connection, reading["id"])] if reading else []
    picture = backend.picture(reading) if reading else None
    return judge_scale(um_per_px, boxes, picture_size(picture) if picture else None)


@routes.get("/readings/<reading_id>")
def reading(reading_id: str) -> Record:
    with backend.read_only() as connection:
        return _frame(connection, backend.reading(reading_id))


@routes.get("/readings/<reading_id>/tracks/<int(max=1000000000000):track>")
def film_strip(reading_id: str, track: int) -> Record:
    with backend.read_only() as connection:
        sightings = frames.film_strip(connection, backend.reading(reading_id), track, backend.config.zone)
    chosen = {reading_id, *(sighting["id"] for sighting in frames.spread(sightings, FILM_FRAMES))}
    shown = [sighting for sighting in sightings if sighting["id"] in chosen]
    for sighting in shown:
        sighting["picture"] = backend.picture(sighting) is not None
    return {"sightings": shown}


@routes.get("/teaching")
def teaching() -> Record:
    part = backend.teaching
    running = part.running  # read first, so that a finished job never comes with the report before it
    model = running_model()
    with backend.read_only() as connection:
        labels = count_labels(connection)
    return {
        "running": running,
        "problem": part.problem,
        "model": model,
        "taught": model["taught_at"] is not None,
        "undoable": part.lessons.in_force() is not None,
        "report": part.lessons.report_on(model["hash"]),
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
        "stomata": with_labels(frames.outlined(frames.stomata(connection, reading["id"])), stored),
        "exhaustive": bool(stored and stored.exhaustive),
        "advice": timeline.advice_after(connection, reading["taken_at"], after["taken_at"] if after else None),
        "previous": before and before["id"],
        "next": after and after["id"],
    }
