"""Drawn leaves with their truth, and the shipped model."""

from functools import cache

import numpy as np

from agent.labelled import Label
from agent.simulation.leaf import Leaf, Specimen
from agent.vision.analyser import Analyser


@cache
def shipped():
    return Analyser(provider="cpu")


@cache
def drawn(seed=2, size=(800, 608), **specimen):
    """A frame in which every other stoma is open, and its labels."""
    leaf = Leaf(seed, size, Specimen(**{"species": seed, "stoma_px": 52} | specimen))
    frame, truth = leaf.draw([0.0 if n % 2 else 0.3 for n in range(len(leaf.sites))])
    return frame, tuple(Label(_box(stoma), stoma.openness > 0) for stoma in truth)


def _box(stoma):
    cos, sin = np.cos(stoma.angle), np.sin(stoma.angle)
    across = np.hypot(stoma.length_px * cos, stoma.width_px * sin) / 2
    down = np.hypot(stoma.length_px * sin, stoma.width_px * cos) / 2
    return tuple(map(float, (stoma.x - across, stoma.y - down, stoma.x + across, stoma.y + down)))
