"""Whether a few labels prove anything."""

from collections.abc import Sequence
from math import hypot, sqrt
from statistics import fmean

from agent.teaching.outcome import Verdict

SURE = 1.645  # standard errors, which luck exceeds one time in twenty
LEAST_ACCURACY = 0.65  # guessing gets a half
LEAST_F1 = 0.5

Tally = tuple[int, int, int]  # stomata found, false finds, and stomata labelled

BY_LUCK = "The gain is small enough to be luck; label more."
NEAR_CHANCE = "Even taught, it is too often wrong to be of use; check that the labels fit their pictures."


def shares_right(verdicts: Sequence[Verdict], fewest: int) -> list[float] | None:
    """Among the closed labels and among the open ones, if there are `fewest` of each."""
    sides = [[said == is_open for said, is_open in verdicts if is_open == side] for side in (False, True)]
    return list(map(fmean, sides)) if min(map(len, sides)) >= fewest else None


def doubt_of_reading(before: Sequence[Verdict], after: Sequence[Verdict]) -> str | None:
    """Why not to believe that `after` is the better, or None. Open and closed weigh the same."""
    labelled = [is_open for _, is_open in after]
    weights = [0.5 / labelled.count(is_open) for is_open in labelled]
    accuracy = sum(weight for weight, (said, is_open) in zip(weights, after, strict=True) if said == is_open)
    if accuracy < max(LEAST_ACCURACY, 0.5 + SURE * hypot(*weights) / 2):
        return NEAR_CHANCE if accuracy < LEAST_ACCURACY else BY_LUCK
    changes = [
        weight * ((new == is_open) - (old == is_open))
        for weight, (old, _), (new, is_open) in zip(weights, before, after, strict=True)
    ]
    return None if sum(changes) > SURE * hypot(*changes) else BY_LUCK


def doubt_of_finding(before: Sequence[Tally], after: Sequence[Tally]) -> str | None:
    """The same for finds, from each frame's tally: a sign test of the mistakes that were mended against those made."""
    hits, false, labelled = map(sum, zip(*after, strict=True))
    if 2 * hits < LEAST_F1 * (hits + false + labelled):
        return NEAR_CHANCE
    changes = [n for old, new in zip(before, after, strict=True) for n in (new[0] - old[0], old[1] - new[1])]
    return None if sum(changes) > SURE * sqrt(sum(map(abs, changes))) else BY_LUCK
