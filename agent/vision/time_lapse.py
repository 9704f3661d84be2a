"""Analyses all the frames of one leaf. It is what the daemon does, but with a look ahead."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import numpy as np

from agent.core.analysis import Analysis
from agent.core.errors import StomataError
from agent.vision.analyser import Analyser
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
    start. `relative_opening` is against the widest of the whole series.
    """
    leaf = FollowedLeaf(analyser)
    for index in sorted({*np.linspace(0, len(frames) - 1, min(len(frames), LOOKED_AHEAD), dtype=int).tolist()}):
        with suppress(StomataError):
            leaf.analyse(frames[index](), search=True)
    leaf.rewind()
    results: list[Analysis | StomataError] = []
    with ThreadPool(1) as decoder:
        for _, decoded in zip(progress(frames), decoder.in_order(lambda read: read(), frames), strict=True):
            try:
                results.append(leaf.analyse(decoded.result()))
            except StomataError as error:
                results.append(error.with_traceback(None))
    return _in_hindsight(results)


def _in_hindsight(results: list[Analysis | StomataError]) -> list[Analysis | StomataError]:
    widest, of_frame = Widest(), []
    for result in results:
        if isinstance(result, Analysis):
            widest = Widest() if result.following.same_leaf is False else widest
            widest.learn(result)
        of_frame.append(widest)
    return [
        widest.relate(result, in_hindsight=True) if isinstance(result, Analysis) else result
        for result, widest in zip(results, of_frame, strict=True)
    ]
