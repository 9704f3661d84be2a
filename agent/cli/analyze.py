"""`stomata analyze`"""

import atexit
import gc
import json
import sys
from collections.abc import Generator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.options import JsonLines
from agent.cli.pictures import Classes, MinScore, ModelFile, listed, with_progress
from agent.core.analysis import Analysis, State
from agent.core.errors import StomataError

if TYPE_CHECKING:
    from agent.vision.sequences import FileFrame

Result = tuple["FileFrame", int | None, Analysis | StomataError, bytes | None]  # its number in time, and annotated copy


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
    time_lapse: Annotated[
        bool,
        typer.Option("--time-lapse", help="Each PATH is one leaf over time: a folder, a video or a multi-page TIFF."),
    ] = False,
    um_per_px: Annotated[
        float | None, typer.Option(min=0.001, max=1000, metavar="X", help="The scale, for sizes in µm and the density.")
    ] = None,
) -> None:
    """Find and grade the stomata in pictures. Exits with 1 if any file could not be read."""
    atexit.register(gc.freeze)  # or Python spends a tenth of a short run searching for garbage on its way out
    from agent.vision.analyser import Analyser
    from agent.vision.images import encode_jpeg, save_new_jpeg
    from agent.vision.overlay import annotate
    from agent.vision.parallel import ThreadPool
    from agent.vision.sequences import frames_in
    from agent.vision.stacks import stacked
    from agent.vision.time_lapse import analyse_time_lapse

    series = list(map(frames_in, paths))
    series = series if time_lapse else [list(chain(*series))]
    series = list(map(stacked, series)) if stack else series
    failed = False

    def load() -> Analyser:
        analyser = Analyser(model, classes=listed(classes), min_score=min_score)
        if analyser.fallback:
            print(f"Running on {analyser.provider}: {analyser.fallback}", file=sys.stderr)
        return analyser

    def one_by_one(sources: list["FileFrame"]) -> Generator[Result, None, None]:
        def examine(source: "FileFrame") -> Result:
            try:
                with workers.room_for(source.size):
                    analysis = analyser.analyse(frame := source.read())
                    return source, None, analysis, encode_jpeg(annotate(frame, analysis)) if annotated else None
            except StomataError as error:
                return source, None, error, None

        with ThreadPool(len(sources)) as workers:
            analyser = load()
            for _, done in zip(with_progress(sources, "Analysing"), workers.in_order(examine, sources), strict=True):
                yield done.result()

    def over_time() -> Generator[Result, None, None]:
        analyser = load()
        for frames in series:
            results = analyse_time_lapse(
                analyser, [each.read for each in frames], partial(with_progress, doing="Analysing")
            )
            for number, (source, result) in enumerate(zip(frames, results, strict=True)):
                drawn = annotated and isinstance(result, Analysis) and encode_jpeg(annotate(source.read(), result))
                yield source, number, result, drawn or None

    with closing(over_time() if time_lapse else one_by_one(series[0])) as results:
        for source, number, result, jpeg in results:
            try:
                if isinstance(result, StomataError):
                    raise result
                print(
                    _as_json(source, number, result, um_per_px) if json_lines else _as_text(source, result), flush=True
                )
                if annotated and jpeg:
                    save_new_jpeg(jpeg, annotated, source.stem)
            except StomataError as error:
                print(f"Error: {error}", file=sys.stderr)
                failed = True
    raise typer.Exit(1 if failed else 0)


def _as_json(source: "FileFrame", number: int | None, analysis: Analysis, um_per_px: float | None) -> str:
    where = {"image": str(source.path), "page": source.page} | ({} if number is None else {"frame": number})
    stomata = [stoma.to_dict(um_per_px) for stoma in analysis.stomata]
    return json.dumps(where | analysis.summary(um_per_px) | {"stomata": stomata})


def _as_text(source: "FileFrame", analysis: Analysis) -> str:
    interval = analysis.ratio_interval
    verdict = (
        f"{analysis.open_ratio:.0%} open ({interval[0]:.0%} to {interval[1]:.0%})" if interval else analysis.status
    )
    counts = f"{analysis.open} open, {analysis.closed} closed, {analysis.count(State.UNREADABLE)} unreadable"
    width = "" if analysis.mean_pore_width_px is None else f"; pores {analysis.mean_pore_width_px:.1f} px wide"
    return f"{typer.format_filename(source.name)}: {verdict}; {counts}{width}"
