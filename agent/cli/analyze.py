"""`stomata analyze`"""

import atexit
import gc
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from agent.cli.options import JsonLines
from agent.cli.pictures import Classes, MinScore, ModelFile, listed, with_progress
from agent.core.analysis import Analysis, State
from agent.core.errors import StomataError


def analyze(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="JPEG, PNG, TIFF or BMP files, or folders.")],
    json_lines: JsonLines = False,
    model: ModelFile = None,
    classes: Classes = None,
    min_score: MinScore = None,
    annotated: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each picture with its grades here.")
    ] = None,
    stack: Annotated[
        bool, typer.Option("--stack", help="Merge the pictures of each folder, as focal planes of one field.")
    ] = False,
) -> None:
    """Find and grade the stomata in pictures. Exits with 1 if any file could not be read."""
    atexit.register(gc.freeze)  # or Python spends a tenth of a short run searching for garbage on its way out
    from agent.vision.analyser import Analyser
    from agent.vision.images import encode_jpeg, read_image, save_new_jpeg
    from agent.vision.overlay import annotate
    from agent.vision.parallel import ThreadPool
    from agent.vision.picture_files import find_images
    from agent.vision.stacks import by_folder, read_stack

    found = {path: find_images([path]) for path in paths}
    problems = [f"{path}: no JPEG, PNG, TIFF or BMP files in this folder" for path in paths if not found[path]]
    for problem in problems:
        print(f"Error: {problem}", file=sys.stderr)
    pictures = [picture for path in paths for picture in found[path]]
    fields = list(by_folder(pictures).items()) if stack else [(picture, [picture]) for picture in pictures]

    def examine(files: list[Path]) -> tuple[Analysis, bytes | None]:
        with workers.room_for(files[0]):
            frame = read_stack(files) if stack else read_image(files[0])
            analysis = analyser.analyse(frame)
            return analysis, encode_jpeg(annotate(frame, analysis)) if annotated else None

    with ThreadPool(len(fields)) as workers:
        analyser = Analyser(model, classes=listed(classes), min_score=min_score)
        if analyser.fallback:
            print(f"Running on {analyser.provider}: {analyser.fallback}", file=sys.stderr)
        outcomes = workers.in_order(examine, (files for _, files in fields))
        for (name, _), outcome in zip(with_progress(fields, "Analysing"), outcomes, strict=True):
            try:
                analysis, jpeg = outcome.result()
                print(_as_json(name, analysis) if json_lines else _as_text(name, analysis), flush=True)
                if annotated and jpeg:
                    save_new_jpeg(jpeg, annotated, name.resolve().name if stack else name.stem)
            except StomataError as error:
                print(f"Error: {error}", file=sys.stderr)
                problems.append(str(error))
    raise typer.Exit(1 if problems else 0)


def _as_json(image: Path, analysis: Analysis) -> str:
    stomata = [stoma.to_dict() for stoma in analysis.stomata]
    return json.dumps({"image": str(image), **analysis.summary(), "stomata": stomata})


def _as_text(image: Path, analysis: Analysis) -> str:
    interval = analysis.ratio_interval
    verdict = (
        f"{analysis.open_ratio:.0%} open ({interval[0]:.0%} to {interval[1]:.0%})" if interval else analysis.status
    )
    counts = f"{analysis.open} open, {analysis.closed} closed, {analysis.count(State.UNREADABLE)} unreadable"
    return f"{typer.format_filename(image)}: {verdict}; {counts}"
