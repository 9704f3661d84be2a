"""Puts the routes together, and turns errors into JSON."""

from concurrent.futures import CancelledError
from concurrent.futures import TimeoutError as FutureTimeout
from pathlib import Path

from flask import Flask, render_template
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from agent.camera.preview import PreviewEnded
from agent.core.errors import StomataError
from agent.storage.readonly import HistoryError
from agent.web import actions, api, downloads, monitoring, settings
from agent.web.backend import Backend
from agent.web.guard import Guard
from agent.web.once import Once

MAX_BODY_BYTES = 1_000_000

_STATUS = {HistoryError: 503, PreviewEnded: 410}


def create_app(backend: Backend, password: str | None, secret: str) -> Flask:
    app = Flask(__name__)
    app.extensions["backend"] = backend
    app.json.sort_keys = False  # type: ignore[attr-defined]
    Guard(app, backend.config.web, password, secret)
    Once(app)
    app.get("/", endpoint="index")(_index)
    for module in (api, actions, downloads, monitoring, settings):
        app.register_blueprint(module.routes)
    for kind in (HTTPException, StomataError, ValidationError, FutureTimeout, CancelledError):
        app.register_error_handler(kind, _explain)
    return app


def _index() -> str:
    """It names every module, so that a slow link need not discover them one import after another."""
    static = Path(__file__).with_name("static")
    modules = (path.relative_to(static) for path in sorted(static.glob("*/*.js")))
    return render_template("index.html", modules=[module for module in modules if module.parts[0] != "vendor"])


def _explain(error: Exception) -> tuple[dict[str, str | None], int]:
    if isinstance(error, HTTPException):
        return {"error": error.description}, error.code or 500
    if isinstance(error, ValidationError):
        problems = (": ".join([*map(str, problem["loc"]), problem["msg"]]) for problem in error.errors()[:5])
        return {"error": "; ".join(problems)}, 400
    if isinstance(error, StomataError):
        return {"error": str(error)}, _STATUS.get(type(error), 409)
    return {"error": "The device is too busy to answer"}, 503
