"""Pictures in, results out."""

import logging
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

from agent.core.analysis import Analysis
from agent.core.clock import parse_duration
from agent.core.errors import StomataError
from agent.tables.result import Moment, Result
from agent.tables.sources import Source, absolute, common_folder, leaves, opened, seconds
from agent.vision.analyser import Analyser
from agent.vision.images import encode_jpeg, save_new
from agent.vision.overlay import annotate
from agent.vision.parallel import ThreadPool
from agent.vision.sequences import FileFrame
from agent.vision.stacks import stacked
from agent.vision.time_lapse import analyse_time_lapse

Progress = Callable[[Sequence[Any]], Iterable[Any]]


class _Seen(NamedTuple):
    frame: FileFrame
    analysis: Analysis
    jpeg: bytes | None  # the annotated copy
    moment: Moment | None = None


def _stop(error: StomataError) -> NoReturn:
    raise error


def analyze(
    sources: Source | Iterable[Source],
    *,
    um_per_px: float | None = None,
    time_lapse: bool = False,
    every: str | timedelta | None = None,
    stack: bool = False,
    annotated: str | os.PathLike[str] | None = None,
    model: str | os.PathLike[str] | None = None,
    classes: Sequence[str] | None = None,
    min_score: float | None = None,
    on_error: Callable[[StomataError], object] = _stop,
    progress: Progress = iter,
) -> Generator[Result, None, None]:
    """Yields a result for each picture, in order. The options are those of `stomata analyze`.

    A source is a picture, a video, a folder, or a grey or RGB array with or without a first axis for time.
    A file that cannot be read raises StomataError, unless `on_error` takes that; then the rest go on.
    `progress` wraps the work, as `tqdm` does.
    """
    if um_per_px is not None and not 0.001 <= um_per_px <= 1000:
        raise StomataError(f"The scale must be from 0.001 to 1000 µm a pixel, not {um_per_px}")
    every_s = _interval(every, time_lapse)
    if not (given := opened(sources)):
        return
    root = common_folder(path for path, _ in given)

    def prepared(frames: list[FileFrame]) -> list[FileFrame]:
        frames = stacked(frames) if stack else frames
        return [replace(frame, um_per_px=um_per_px) for frame in frames] if um_per_px else frames

    load = partial(_load, Path(model) if model else None, classes, min_score)
    if time_lapse:
        series = [(path, prepared(frames)) for path, frames in leaves(given)]
        outcomes = _over_time(series, every_s, load, bool(annotated), progress)
    else:
        outcomes = _one_by_one(prepared([f for _, frames in given for f in frames]), load, bool(annotated), progress)
    with closing(outcomes):
        for outcome in outcomes:
            if isinstance(outcome, StomataError):
                on_error(outcome)
                continue
            frame, analysis, jpeg, moment = outcome
            place, copy = absolute(frame.path), None
            below = place.relative_to(root).parent
            if annotated and jpeg:
                try:
                    copy = save_new(jpeg, Path(annotated) / below, frame.stem, ".jpg")
                except StomataError as error:
                    on_error(error)
            folder = str(below) if below.parts else place.parent.name
            yield Result(
                frame.path, frame.page, folder, frame.size, analysis, frame.um_per_px, frame.taken_at, moment, copy
            )


def _interval(every: str | timedelta | None, time_lapse: bool) -> float | None:
    if every is None:
        return None
    try:
        every_s = (every if isinstance(every, timedelta) else parse_duration(every)).total_seconds()
    except ValueError as error:
        raise StomataError(str(error)) from None
    if every_s <= 0 or not time_lapse:
        raise StomataError("An interval must be more than zero, and is only for a time-lapse")
    return every_s


def _load(model: Path | None, classes: Sequence[str] | None, min_score: float | None) -> Analyser:
    analyser = Analyser(model, classes=classes, min_score=min_score)
    if analyser.fallback:
        logging.getLogger(__name__).warning("Running on %s: %s", analyser.provider, analyser.fallback)
    return analyser


def _one_by_one(
    frames: list[FileFrame], load: Callable[[], Analyser], draw: bool, progress: Progress
) -> Generator[_Seen | StomataError, None, None]:
    def examine(frame: FileFrame) -> _Seen:
        with workers.room_for(frame.size):
            analysis = analyser.analyse(pixels := frame.read())
            return _Seen(frame, analysis, _annotated(pixels, analysis, frame) if draw else None)

    with ThreadPool(len(frames)) as workers:
        analyser = load()
        for _, outcome in zip(progress(frames), _outcomes(workers, examine, frames), strict=True):
            yield outcome


def _over_time(
    series: list[tuple[Path, list[FileFrame]]],
    every_s: float | None,
    load: Callable[[], Analyser],
    draw: bool,
    progress: Progress,
) -> Generator[_Seen | StomataError, None, None]:
    def finish(each: tuple[FileFrame, Analysis | StomataError, Moment]) -> _Seen:
        frame, analysis, moment = each
        if isinstance(analysis, StomataError):
            raise analysis
        with workers.room_for(frame.size):
            jpeg = _annotated(frame.read(), analysis, frame) if draw else None
        return _Seen(frame, analysis, jpeg, moment)

    analyser = load()
    for path, frames in series:
        analyses = analyse_time_lapse(analyser, [frame.read for frame in frames], progress)
        moments = [Moment(str(path), number, second) for number, second in enumerate(seconds(frames, every_s))]
        with ThreadPool(len(frames)) as workers:
            yield from _outcomes(workers, finish, zip(frames, analyses, moments, strict=True))


def _annotated(pixels: np.ndarray, analysis: Analysis, frame: FileFrame) -> bytes:
    return encode_jpeg(annotate(pixels.copy(), analysis, frame.um_per_px))


def _outcomes(workers: ThreadPool, job: Callable[[Any], _Seen], items: Iterable[Any]) -> Iterator[_Seen | StomataError]:
    for done in workers.in_order(job, items):
        try:
            yield done.result()
        except StomataError as error:
            yield error
