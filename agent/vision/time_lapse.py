"""Analyses all the frames of one leaf. It is what the daemon does, but with a look ahead."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from agent.core.analysis import Analysis, Following
from agent.core.errors import StomataError
from agent.vision.analyser import COUNTED, Analyser
from agent.vision.cross_sections import CrossSections
from agent.vision.following import FollowedLeaf
from agent.vision.opening import Widest
from agent.vision.parallel import ThreadPool

LOOKED_AHEAD = 10  # frames

Read = Callable[[], np.ndarray]


def analyse_time_lapse(
    analyser: Analyser, frames: Sequence[Read], progress: Callable[[Sequence[Read]], Iterable[Read]] = iter
) -> list[Analysis | StomataError]:
    """One result for each frame, or why it could not be read.

    A few frames from all through the series make the map first, so that stomata that begin shut are measured from the
    start. Each pore's widths are then straightened, and `relative_opening` is against the widest of the whole
    series.
    """
    leaf = FollowedLeaf(analyser)
    for index in sorted({*np.linspace(0, len(frames) - 1, min(len(frames), LOOKED_AHEAD), dtype=int).tolist()}):
        with suppress(StomataError):
            leaf.analyse(frames[index](), search=True)
    leaf.rewind()
    results: list[Analysis | StomataError] = []
    sections = CrossSections()
    with ThreadPool(1) as decoder:
        for _, decoded in zip(progress(frames), decoder.in_order(lambda read: read(), frames), strict=True):
            try:
                analysis = leaf.analyse(frame := decoded.result())
                sections.add(frame, analysis)
                results.append(analysis)
            except StomataError as error:
                results.append(error.with_traceback(None))
    analyses = _in_hindsight(sections.straighten([result for result in results if isinstance(result, Analysis)]))
    return [next(analyses) if isinstance(result, Analysis) else result for result in results]


def _in_hindsight(analyses: list[Analysis]) -> Iterator[Analysis]:
    for first, analysis in enumerate(analyses):
        if analysis.status in COUNTED:  # it came after the look ahead, and follows no frame of the series
            analyses[first] = replace(analysis, following=Following())
            break
    widest, of_frame = Widest(), []
    for analysis in analyses:
        widest = Widest() if analysis.following.same_leaf is False else widest
        widest.learn(analysis)
        of_frame.append(widest)
    return (widest.relate(analysis, in_hindsight=True) for analysis, widest in zip(analyses, of_frame, strict=True))
