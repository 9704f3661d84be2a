"""`stomata teach`"""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agent.cli.options import DEFAULT_CONFIG, ConfigFile, JsonLines
from agent.core.errors import StomataError

if TYPE_CHECKING:
    from agent.config import Config
    from agent.teaching.jobs import TeachingJobs
    from agent.teaching.labels import LabelledFrame
    from agent.teaching.teacher import Teacher


class Layout(str, Enum):
    coco = "coco"
    yolo = "yolo"


def teach(
    config: ConfigFile = DEFAULT_CONFIG,
    labels: Annotated[
        Path | None, typer.Option(exists=True, metavar="DIR", help="First import these labels: COCO, YOLO or VOC.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Go back to the model before the last teaching.")] = False,
    export: Annotated[Path | None, typer.Option(metavar="DIR", help="Only write the labels to this folder.")] = None,
    undo_imports: Annotated[bool, typer.Option("--undo-imports", help="Delete all imported labels.")] = False,
    layout: Annotated[Layout, typer.Option("--format", help="For --export.")] = Layout.coco,
    as_json: JsonLines = False,
) -> None:
    """Adapt the model to this crop from your labels. The new model is kept only if it does better."""
    from agent.config import load_config

    if bool(labels) + undo + bool(export) + undo_imports > 1:
        raise typer.BadParameter("give only one of --labels, --undo, --export and --undo-imports")
    settings = load_config(config)
    if export:
        count = _export(settings, export, layout)
        typer.echo(json.dumps({"frames": count}) if as_json else f"Wrote {count} labelled frames to {export}")
        return
    frames = _checked(labels) if labels else []
    with _teacher(settings) as teacher:
        if undo or undo_imports:
            teacher.undo("imports" if undo_imports else "teaching")
            done = "The imported labels are deleted." if undo_imports else "The last teaching is undone."
            typer.echo(json.dumps({"undone": True}) if as_json else done)
            return
        for frame, picture in frames:
            teacher.adopt(frame, picture)
        report = teacher.teach()
    typer.echo(json.dumps(report) if as_json else "\n".join(_describe(report)))


def _export(settings: "Config", folder: Path, layout: Layout) -> int:
    from agent.teaching.label_export import LEFT_OUT
    from agent.teaching.label_store import export_labels

    try:
        if folder.exists() and any(folder.iterdir()):
            raise StomataError(f"{folder} is not empty; name a new folder")
        count = export_labels(settings.data_dir, settings.database, folder, layout.value)
        if (folder / LEFT_OUT).exists():
            typer.echo(f"Some frames were left out; {folder / LEFT_OUT} says why.", err=True)
        return count
    except OSError as error:
        raise StomataError(f"{error.filename or folder}: {error.strerror}") from error


def _checked(folder: Path) -> list[tuple["LabelledFrame", bytes]]:
    """Labels are kept for good, so nothing is imported unless all of it can be used."""
    from agent.teaching.label_import import read_folder
    from agent.teaching.label_store import checked_labels
    from agent.vision.images import read_image

    frames = read_folder(folder)
    for frame in frames:
        read_image(frame.path)
        checked_labels(frame)
    return [(frame, frame.path.read_bytes()) for frame in frames]  # now, as the daemon's user may not read them


@contextmanager
def _teacher(settings: "Config") -> Iterator["Teacher | TeachingJobs"]:
    """The running daemon's teacher, or else one of our own."""
    from agent.core.clock import Clock
    from agent.daemon.control_socket import connect_to_daemon
    from agent.storage.data_dir import AlreadyRunning, act_as, owner_of, sole_use_of
    from agent.storage.store import History
    from agent.teaching.lessons import Lessons
    from agent.teaching.teacher import Teacher
    from agent.worker.client import Worker
    from agent.worker.process import WorkerProcess

    data_dir = settings.data_dir
    act_as(owner_of(data_dir))
    with ExitStack() as resources:
        try:
            resources.enter_context(sole_use_of(data_dir))
        except AlreadyRunning:
            teacher: Teacher | TeachingJobs = connect_to_daemon(data_dir)
        else:
            clock, process = Clock(), WorkerProcess()
            history = History(settings.database, clock)
            resources.callback(history.close)
            resources.callback(process.kill)
            worker = Worker(process, settings.model, data_dir / "engines", Lessons(history, data_dir).in_force)
            teacher = Teacher(settings, clock, history, worker)
        yield teacher


def _describe(report: dict[str, Any]) -> Iterator[str]:
    def change(figures: dict[str, Any]) -> str:
        return " -> ".join("none" if figures[key] is None else f"{figures[key]:.2f}" for key in ("before", "after"))

    (opened, closed), seconds = report["state_labels"], report["seconds"]
    yield f"Studied {report['frames']} frames, with {opened} open and {closed} closed labels, in {seconds:.0f} s."
    yield "Untaught and taught, on frames that it did not learn from:"
    for title, part in ("Finding (F1)", report["finding"]), ("Open or closed (accuracy)", report["reading"]):
        yield f"  {title:26} {change(part)}  {part['note']}"
    if report["shifts"]:
        yield "The open ratio of stored frames:"
    for shift in report["shifts"]:
        yield f"  {shift['taken_at'][:16]}Z {shift['camera']}  {change(shift)}"
    for camera, passed in report["checks"].items():
        verdict = "agrees with your labels, so advice may" if passed else "contradicts your labels, so advice will not"
        yield f"{camera} {verdict} rely on it."
    yield report["summary"] + " `stomata teach --undo` goes back." * report["kept"]
