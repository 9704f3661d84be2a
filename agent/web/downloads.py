"""Pictures, CSV and the labels as a zip file."""

import shutil
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from flask import Blueprint, Response, abort, request, send_file
from pydantic import BaseModel, TypeAdapter
from werkzeug.utils import secure_filename

from agent.storage import export, queries
from agent.storage.crops import crop
from agent.storage.readonly import open_read_only
from agent.storage.when import parse_when
from agent.teaching.label_store import export_labels
from agent.teaching.labels import Label
from agent.web.backend import backend

routes = Blueprint("downloads", __name__, url_prefix="/api")

_NEVER_CHANGES = "private, max-age=604800, immutable"


class _Format(BaseModel):
    format: Literal["coco", "yolo"] = "coco"


@routes.get("/readings/<reading_id>/picture.jpg")
def picture(reading_id: str) -> Response:
    """With `box=x1,y1,x2,y2`, a square around that."""
    path = backend.picture(backend.reading(reading_id)) or abort(404, "That frame's picture is no longer stored")
    if box := request.args.get("box"):
        around = TypeAdapter(Label).validate_python({"box": box.split(",")})
        response = Response(crop(path, around.box), mimetype="image/jpeg")
    else:
        response = send_file(path, "image/jpeg")
    response.headers["Cache-Control"] = _NEVER_CHANGES
    return response


@routes.get("/<any(readings, events):table>.csv")
def csv(table: str) -> Response:
    now, zone, database = backend.clock.now(), backend.config.zone, backend.config.database
    try:
        since, until = (
            parse_when(request.args[key], now, zone, end=key == "until") if key in request.args else None
            for key in ("since", "until")
        )
        selection = queries.Selection(request.args.get("camera"), since, until)
        disposition = f"attachment; filename={_file_name(table, selection)}"
    except (ValueError, OverflowError) as error:
        abort(400, str(error))

    def lines() -> Iterator[str]:
        yield "\ufeff"  # or Excel misreads µ and °
        with open_read_only(database) as connection:
            query, time = (queries.readings, "taken_at") if table == "readings" else (queries.events, "at")
            yield from export.csv_chunks(queries.with_local_time(query(connection, selection), time, zone))

    return Response(lines(), mimetype="text/csv", headers={"Content-Disposition": disposition})


def _file_name(table: str, selection: queries.Selection) -> str:
    """Such as bay-1_leaf-1_readings_2027-06-01_to_2027-06-07.csv."""
    config = backend.config

    def day(moment: datetime) -> str:
        return str(moment.astimezone(config.zone).date())

    first_day = day(selection.since) if selection.since else None
    last_day = day(selection.until - timedelta(milliseconds=1)) if selection.until else None
    period = [first_day] if first_day == last_day else [first_day, "to", last_day or "now"]
    return secure_filename("_".join(filter(None, [config.device_id, selection.camera, table, *period])) + ".csv")


@routes.get("/labels.zip")
def labels() -> Response:
    layout = _Format.model_validate(request.args.to_dict()).format
    with tempfile.TemporaryDirectory(prefix="stomata-labels-") as name:
        export_labels(backend.config.data_dir, backend.config.database, Path(name, "labels"), layout)
        archive = Path(shutil.make_archive(f"{name}/labels", "zip", name, "labels")).open("rb")  # noqa: SIM115
    return send_file(archive, "application/zip", as_attachment=True, download_name=f"labels-{layout}.zip")
