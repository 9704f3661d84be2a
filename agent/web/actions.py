"""What the grower can do from the page."""

from base64 import b64encode
from typing import Annotated

from flask import Blueprint, request
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from agent.camera.optics import judge
from agent.core.command import Command
from agent.storage.readonly import Record
from agent.teaching.label_store import MAX_LABELS
from agent.teaching.labels import Label
from agent.web.backend import backend

routes = Blueprint("actions", __name__, url_prefix="/actions")

DONE = {"ok": True}


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Note(_Body):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class _Preview(_Body):
    begin: bool = False
    ruler: bool = False


class _Scale(_Body):
    um_per_px: float | None = Field(ge=0.001, le=1000)


class _Labels(_Body):
    marks: list[Label] = Field(default=[], max_length=MAX_LABELS)
    exhaustive: bool | None = None


@routes.post("/command")
def command() -> Record:
    backend.obey(Command.parse(request.data))
    backend.on_loop(lambda: None)  # it has then been carried out
    return DONE


@routes.post("/cameras/<camera>/note")
def note(camera: str) -> Record:
    backend.history.add_event("note", _Note.model_validate_json(request.data).text, backend.camera(camera).id)
    return DONE


@routes.post("/cameras/<camera>/scale")
def scale(camera: str) -> Record:
    backend.scales.set(backend.camera(camera), _Scale.model_validate_json(request.data).um_per_px)
    return DONE


@routes.post("/cameras/<camera>/preview")
def preview(camera: str) -> Record:
    asked, calibrated = _Preview.model_validate_json(request.data), backend.scales.calibrated(backend.camera(camera))
    frame = backend.preview.frame(camera, asked.begin, asked.ruler)
    analysis = frame.analysis
    return {
        "picture": f"data:image/jpeg;base64,{b64encode(frame.jpeg).decode()}",
        "size": frame.size,
        "focus": round(frame.focus, 3),
        "pitch_px": frame.pitch_px,
        "stoma_px": analysis.stoma_px,
        "stomata": [{"box": stoma.box, "state": stoma.state.value} for stoma in analysis.stomata],
        "verdict": judge(analysis, calibrated.um_per_px)._asdict(),
    }


@routes.post("/end-preview")
def end_preview() -> Record:
    backend.preview.end()
    return DONE


@routes.post("/readings/<reading_id>/marks")
def labels(reading_id: str) -> Record:
    asked = _Labels.model_validate_json(request.data)
    backend.teaching.labels.put(backend.reading(reading_id), asked.marks, asked.exhaustive)
    return DONE


@routes.post("/teach")
def teach() -> tuple[Record, int]:
    backend.teaching.begin()
    return DONE, 202


@routes.post("/undo-teaching")
def undo_teaching() -> Record:
    backend.teaching.undo()
    return DONE
