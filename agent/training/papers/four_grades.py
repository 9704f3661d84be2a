"""Drawn leaves labelled with four grades, since no real source has them."""

from pathlib import Path

import numpy as np

from agent.simulation.leaf import Leaf, Specimen
from agent.teaching.labels import FOUR_STATES, Label, LabelledFrame
from agent.vision.images import encode_jpeg

SEEDS = range(48), range(48, 60)  # to learn from, and to evaluate on
SIZE = 640, 480
STOMA_PX = 38
OPENNESS = (0.0, 0.03), (0.12, 0.18), (0.24, 0.31), (0.40, 0.55)  # of each grade, clear of its neighbours


def draw_frames(folder: Path, seeds: range) -> list[LabelledFrame]:
    """One species under one microscope, as in the paper. Each seed is another leaf."""
    folder.mkdir(parents=True, exist_ok=True)
    frames = []
    for seed in seeds:
        leaf, rng = Leaf(seed, SIZE, Specimen(stoma_px=STOMA_PX, spacing=1.7)), np.random.default_rng(seed)
        grades = rng.integers(len(FOUR_STATES), size=len(leaf.sites))
        picture, truth = leaf.draw([rng.uniform(*OPENNESS[grade]) for grade in grades])
        (path := folder / f"leaf-{seed}.jpg").write_bytes(encode_jpeg(picture))
        labels = (
            Label.named(tuple(np.clip(stoma.box, 0, SIZE * 2).tolist()), FOUR_STATES[grade])
            for stoma, grade in zip(truth, grades, strict=True)
        )
        frames.append(LabelledFrame(path, tuple(labels)))
    return frames
