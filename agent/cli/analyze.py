"""`stomata analyze`"""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from agent.cli.options import JsonLines
from agent.cli.pictures import Classes, MinScore, ModelFile, listed, with_progress
from agent.errors import StomataError
from agent.findings import Analysis, State


def analyze(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="JPEG, PNG, TIFF or BMP files, or folders.")],
    json_lines: JsonLines = False,
    model: ModelFile = None,
    classes: Classes = None,
    min_score: MinScore = None,
    annotated: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each picture with its grades here.")
    ] = None,
) -> None:
    """Find and grade the stomata in pictures. Exits with 1 if any file could not be read."""
    from agent.images import read_image, save_new_jpeg
    from agent.picture_files import find_images
    from agent.vision.analyser import Analyser
    from agent.vision.overlay import annotate

    analyser = Analyser(model, classes=listed(classes), min_score=min_score)
    if analyser.fallback:
        print(f"Running on {analyser.provider}: {analyser.fallback}", file=sys.stderr)
    found = {path: find_images([path]) for path in paths}
    problems = [f"{path}: no JPEG, PNG, TIFF or BMP files in this folder" for path in paths if not found[path]]
    for problem in problems:
        print(f"Error: {problem}", file=sys.stderr)
    for image in with_progress([image for path in paths for image in found[path]], "Analysing"):
        try:
            frame = read_image(image)
            analysis = analyser.analyse(frame)
            print(_as_json(image, analysis) if json_lines else _as_text(image, analysis), flush=True)
            if annotated:
                save_new_jpeg(annotate(frame, analysis), annotated, image.stem)
        except StomataError as error:
            print(f"Error: {error}", file=sys.stderr)
            problems.append(str(error))
    raise typer.Exit(1 if problems else 0)


def _as_json(image: Path, analysis: Analysis) -> str:
    return json.dumps({"image": str(image), **analysis.summary(), "stomata": list(map(asdict, analysis.stomata))})


def _as_text(image: Path, analysis: Analysis) -> str:
    interval = analysis.ratio_interval
    verdict = (
        f"{analysis.open_ratio:.0%} open ({interval[0]:.0%} to {interval[1]:.0%})" if interval else analysis.status
    )
    counts = f"{analysis.open} open, {analysis.closed} closed, {analysis.count(State.UNREADABLE)} unreadable"
    return f"{typer.format_filename(image)}: {verdict}; {counts}"
