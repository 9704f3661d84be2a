"""`stomata analyze`"""

import atexit
import gc
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.options import JsonLines
from agent.cli.pictures import Classes, MinScore, ModelFile, listed, with_progress
from agent.core.analysis import Analysis, State
from agent.core.errors import StomataError

if TYPE_CHECKING:
    from agent.vision.sequences import FileFrame


def analyze(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Pictures, videos or folders.")],
    json_lines: JsonLines = False,
    model: ModelFile = None,
    classes: Classes = None,
    min_score: MinScore = None,
    annotated: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each picture with its grades here.")
    ] = None,
    stack: Annotated[
        bool, typer.Option("--stack", help="Merge each folder's pictures, or each file's pages, as focal planes.")
    ] = False,
) -> None:
    """Find and grade the stomata in pictures. Exits with 1 if any file could not be read."""
    atexit.register(gc.freeze)  # or Python spends a tenth of a short run searching for garbage on its way out
    from agent.vision.analyser import Analyser
    from agent.vision.images import encode_jpeg, save_new_jpeg
    from agent.vision.overlay import annotate
    from agent.vision.parallel import ThreadPool
    from agent.vision.sequences import frames_in
    from agent.vision.stacks import stacked

    sources = [source for path in paths for source in frames_in(path)]
    sources = stacked(sources) if stack else sources
    failed = False

    def examine(source: "FileFrame") -> tuple[Analysis, bytes | None]:
        with workers.room_for(source.size):
            frame = source.read()
            analysis = analyser.analyse(frame)
            return analysis, encode_jpeg(annotate(frame, analysis)) if annotated else None

    with ThreadPool(len(sources)) as workers:
        analyser = Analyser(model, classes=listed(classes), min_score=min_score)
        if analyser.fallback:
            print(f"Running on {analyser.provider}: {analyser.fallback}", file=sys.stderr)
        outcomes = workers.in_order(examine, sources)
        for source, outcome in zip(with_progress(sources, "Analysing"), outcomes, strict=True):
            try:
                analysis, jpeg = outcome.result()
                print(_as_json(source, analysis) if json_lines else _as_text(source, analysis), flush=True)
                if annotated and jpeg:
                    save_new_jpeg(jpeg, annotated, source.stem)
            except StomataError as error:
                print(f"Error: {error}", file=sys.stderr)
                failed = True
    raise typer.Exit(1 if failed else 0)


def _as_json(source: "FileFrame", analysis: Analysis) -> str:
    stomata = [stoma.to_dict() for stoma in analysis.stomata]
    return json.dumps({"image": str(source.path), "page": source.page, **analysis.summary(), "stomata": stomata})


def _as_text(source: "FileFrame", analysis: Analysis) -> str:
    interval = analysis.ratio_interval
    verdict = (
        f"{analysis.open_ratio:.0%} open ({interval[0]:.0%} to {interval[1]:.0%})" if interval else analysis.status
    )
    counts = f"{analysis.open} open, {analysis.closed} closed, {analysis.count(State.UNREADABLE)} unreadable"
    return f"{typer.format_filename(source.name)}: {verdict}; {counts}"
