"""The settings' routes. Changing them always takes the page's password, since the file is not any local user's."""

from functools import partial
from pathlib import Path

from flask import Blueprint, abort, request
from pydantic import BaseModel, SecretStr

from agent.settings import keys
from agent.settings.editor import Change, Editor, plugged_in
from agent.settings.sensors import candidates
from agent.storage.readonly import Record
from agent.web import guide
from agent.web.actions import DONE
from agent.web.backend import backend
from agent.web.guard import has_password

routes = Blueprint("settings", __name__)


class _Address(BaseModel):
    url: SecretStr


@routes.get("/api/cameras/<camera>/guide")
def steps(camera: str) -> Record:
    return {"steps": guide.steps(backend.camera(camera).id), "locked": _locked()}


@routes.get("/api/settings")
def settings() -> Record:
    config = backend.config
    users = {Path(camera.source).resolve(): camera.id for camera in config.cameras}
    return {
        "applying": bool(backend.editor and backend.editor.applying),
        "values": keys.values_of(config),
        "crops": keys.crops(),
        "ports": [{"name": name, "camera": users.get(path.resolve())} for name, path in plugged_in().items()],
        "channels": backend.on_loop(backend.post.report),
    }


@routes.get("/api/settings/sensors")
def sensors() -> Record:
    _editor()
    return {"heard": candidates(backend.survey.heard()), "problem": backend.survey.problem}


@routes.post("/actions/settings")
def change() -> Record:
    _idle_editor().change(Change.model_validate_json(request.data))
    return DONE


@routes.post("/actions/addresses")
def add_address() -> Record:
    url = _Address.model_validate_json(request.data).url.get_secret_value().strip()
    _idle_editor().add_address(url, partial(backend.on_loop, partial(backend.post.welcome, url)))
    return DONE


@routes.post("/actions/addresses/<channel>/delete")
def remove_address(channel: str) -> Record:
    _editor().remove_address(channel)
    backend.on_loop(backend.post.reread)
    return DONE


def _locked() -> str | None:
    if backend.editor is None:
        return "This daemon was started without a config file, so it has no settings to change"
    if not has_password():
        return "To change settings here, the page needs a password. `sudo PAGE=network ./install.sh` gives it one"
    if not backend.editor.file.writable:
        return "The daemon may not write its config file. Running install.sh again allows it"
    return None


def _editor() -> Editor:
    if (why := _locked()) or backend.editor is None:
        abort(403, why)
    return backend.editor


def _idle_editor() -> Editor:
    editor = _editor()
    if backend.teaching.running:
        abort(409, "Teaching is under way, and saving would end it. Try again when it has finished")
    return editor
