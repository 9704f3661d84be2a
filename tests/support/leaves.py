"""Drawn leaves with their truth, and the shipped model."""

from functools import cache

from agent.simulation.leaf import Leaf, Specimen
from agent.teaching.labels import Label
from agent.vision.analyser import Analyser


@cache
def shipped():
    return Analyser(provider="cpu")


@cache
def drawn(seed=2, size=(800, 608), **specimen):
    """A frame in which every other stoma is open, and its labels."""
    leaf = Leaf(seed, size, Specimen(**{"species": seed, "stoma_px": 52} | specimen))
    frame, truth = leaf.draw([0.0 if n % 2 else 0.3 for n in range(len(leaf.sites))])
    return frame, tuple(labelled(stoma.box, stoma.openness > 0) for stoma in truth)


def labelled(box, is_open):
    return Label(box, {True: "open", False: "closed", None: "stoma"}[is_open])
