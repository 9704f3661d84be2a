"""Which stomata are worth a grower's look."""

from math import exp

from agent.findings import Stoma
from agent.vision.geometry import SLIGHTLY_OPEN


def doubt(stoma: Stoma) -> float:
    """From 0 to 1: highest where the model can hardly tell open from closed, or a stoma from none."""
    state = 0.0 if stoma.openness is None else exp(-abs(stoma.openness - SLIGHTLY_OPEN) / 0.08)
    return max(state, min(1.0, 1.4 * (1 - stoma.score)))
