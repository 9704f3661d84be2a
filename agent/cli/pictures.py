"""What the commands that work through picture files share."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, TypeVar

import typer

Item = TypeVar("Item")

ModelFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="What `stomata train` wrote, or a YOLO export in ONNX.")
]
Classes = Annotated[
    str | None, typer.Option(metavar="A,B", help="What each class of a YOLO export is, such as closed,open,ignore.")
]
MinScore = Annotated[
    float | None,
    typer.Option(min=0.001, max=1, metavar="S", help="Drop finds under this, not the model's own limit."),
]


def listed(classes: str | None) -> list[str] | None:
    return classes.split(",") if classes else None


def with_progress(items: Sequence[Item], doing: str) -> Iterable[Item]:
    """Shows a bar on a terminal's standard error. Standard output passes through untouched unless it shares it."""
    if len(items) < 2 or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        yield from bar.track(items, description=doing)
