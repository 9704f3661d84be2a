"""Compares models on stored frames."""

from collections.abc import Sequence
from pathlib import Path

from agent.core.analysis import OPEN_STATES, State
from agent.core.errors import StomataError
from agent.teaching.evidence import shares_right
from agent.teaching.labels import LabelledFrame
from agent.teaching.matching import holds_centre, match
from agent.vision.analyser import Analyser
from agent.vision.images import read_image


def ratios(analysers: Sequence[Analyser], picture: Path) -> list[float | None]:
    """The open ratio by each."""
    try:
        frame = read_image(picture)
    except StomataError:  # pruned meanwhile
        return [None] * len(analysers)
    return [analyser.analyse(frame).open_ratio for analyser in analysers]


def agreement(analyser: Analyser, frames: Sequence[LabelledFrame], fewest: int) -> list[float] | None:
    """The shares of closed and of open labels that it reads the same, if it can read `fewest` of each."""
    verdicts = []
    for frame in frames:
        if labels := [label for label in frame.labels if label.is_open is not None]:
            found = analyser.analyse(read_image(frame.path)).stomata
            read = [stoma for stoma in found if stoma.state is not State.UNREADABLE]
            for stoma, label in zip(read, match([stoma.box for stoma in read], labels, holds_centre), strict=True):
                if label:
                    verdicts.append((stoma.state in OPEN_STATES, bool(label.is_open)))
    return shares_right(verdicts, fewest)
