"""What the grower can do from the page."""

from base64 import b64encode
from datetime import datetime

from flask import Blueprint, abort, request
from pydantic import BaseModel, ConfigDict, Field, NaiveDatetime

from agent.camera.optics import judge
from agent.core.analysis import Status
from agent.core.command import Command
from agent.storage import notes
from agent.storage.frames import outlined
from agent.storage.readonly import Record
from agent.teaching.label_store import MAX_LABELS
from agent.teaching.labels import Label
from agent.web.api import implied_by
from agent.web.backend import backend

routes = Blueprint("actions", __name__, url_prefix="/actions")

DONE = {"ok": True}
NOTE_CHARACTERS = 500


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Note(_Body):
    text: str
    at: NaiveDatetime | None = None  # by the greenhouse's clock

    def checked(self) -> tuple[str, datetime | None]:
        text, at = self.text.strip(), self.at and self.at.replace(tzinfo=backend.config.zone)
        if not text:
            abort(400, "The note is empty. Write what happened, then save it")
        if len(text) > NOTE_CHARACTERS:
            abort(400, f"A note can have at most {NOTE_CHARACTERS} characters. Split it in two")
        if at and (at.year < 1970 or at > backend.clock.now()):
            abort(400, "A note cannot be dated in the future, or before 1970. Check its date and time")
        return text, at


class _Preview(_Body):
    begin: bool = False
    ruler: bool = False


class _Scale(_Body):
    um_per_px: float | None


class _Labels(_Body):
    marks: list[Label] = Field(default=[], max_length=MAX_LABELS)
    exhaustive: bool | None = None


@routes.post("/command")
def command() -> Record:
    backend.obey(Command.parse(request.data))
    backend.on_loop(lambda: None)  # it has then been carried out
    return DONE


@routes.post("/cameras/<camera>/note")
def add_note(camera: str) -> Record:
    text, at = _Note.model_validate_json(request.data).checked()
    notes.add_note(backend.history, backend.camera(camera).id, text, at or backend.clock.now())
    return DONE


@routes.post("/notes/<int(max=1000000000000):seq>")
def change_note(seq: int) -> Record:
    notes.change_note(backend.history, seq, *_Note.model_validate_json(request.data).checked())
    return DONE


@routes.post("/notes/<int(max=1000000000000):seq>/delete")
def delete_note(seq: int) -> Record:
    notes.delete_note(backend.history, seq)
    return DONE


@routes.post("/cameras/<camera>/scale")
def scale(camera: str) -> Record:
    um_per_px = _Scale.model_validate_json(request.data).um_per_px
    if um_per_px is not None and (verdict := implied_by(camera, um_per_px)).level == "poor":
        abort(400, verdict.text)
    backend.scales.set(backend.camera(camera), um_per_px)
    return DONE


@routes.post("/cameras/<camera>/preview")
def preview(camera: str) -> Record:
    asked, calibrated = _Preview.model_validate_json(request.data), backend.scales.calibrated(backend.camera(camera))
    frame = backend.preview.frame(camera, asked.begin, asked.ruler)
    analysis = frame.analysis
    return {
        "picture": f"data:image/jpeg;base64,{b64encode(frame.jpeg).decode()}",
        "size": frame.size,
        "status": analysis.status.value,
        # The noise of a black frame would pass for detail.
        "focus": None if analysis.status in (Status.DARK, Status.OVEREXPOSED) else round(frame.focus, 3),
        "ticks": frame.ticks,
        "stoma_px": analysis.stoma_px,
        "stomata": outlined([stoma.to_dict() for stoma in analysis.stomata]),
        "verdict": judge(analysis, calibrated.um_per_px)._asdict(),
    }


@routes.post("/cameras/<camera>/end-preview")
def end_preview(camera: str) -> Record:
    backend.preview.end(backend.camera(camera).id)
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
