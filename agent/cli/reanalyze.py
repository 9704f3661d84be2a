"""`stomata reanalyze`"""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from agent.cli.options import DEFAULT_CONFIG, ConfigFile
from agent.cli.pictures import Classes, MinScore, ModelFile, listed, with_progress
from agent.cli.selection import CameraId, Since, Until, selection
from agent.core.errors import StomataError


def reanalyze(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The database to make.")],
    config: ConfigFile = DEFAULT_CONFIG,
    camera: CameraId = None,
    since: Since = None,
    until: Until = None,
    model: ModelFile = None,
    classes: Classes = None,
    min_score: MinScore = None,
) -> None:
    """Grade the stored frames again, into a new series. Without --model, with the model in force."""
    from agent.config import load_config
    from agent.core.reading import FIELDS, Reading
    from agent.storage import queries
    from agent.storage.readonly import lesson_in_force, open_read_only
    from agent.storage.reanalysis import reanalyse
    from agent.vision.analyser import Analyser

    if os.path.lexists(file):
        raise StomataError(f"{file} exists already; give another name")
    settings = load_config(config)
    data_dir, chosen = settings.data_dir, selection(camera, since, until, settings.zone)
    with open_read_only(settings.database) as connection:
        lesson = None if model or classes else lesson_in_force(connection, data_dir)
        rows = (dict(zip(FIELDS, row, strict=True)) for row in queries.readings(connection, chosen))
        originals = [Reading.from_dict(row) for row in rows if row["picture"] and (data_dir / row["picture"]).exists()]
    if not originals:
        raise StomataError("None of those readings still has its picture")
    analyser = Analyser(
        model or settings.model.path,
        classes=listed(classes) or (None if model else settings.model.classes),
        min_score=min_score or settings.model.min_score,
        provider=settings.model.provider,
        min_readable=settings.model.min_readable,
        lesson=lesson,
    )
    if analyser.fallback:
        typer.echo(f"Running on {analyser.provider}: {analyser.fallback}", err=True)
    progress = partial(with_progress, doing="Analysing")
    written = reanalyse(
        originals, data_dir, analyser, file, lambda why: typer.echo(f"Skipped {why}", err=True), progress
    )
    if not written:
        raise StomataError("None of the pictures could be read")
    typer.echo(f"Wrote {written:,} readings to {file}")
