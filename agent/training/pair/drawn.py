"""An endless supply of drawn examples, made by worker processes while the networks train."""

from collections.abc import Iterator
from dataclasses import astuple
from itertools import count

import cv2
import numpy as np
from torch.utils.data import IterableDataset, get_worker_info

from agent.simulation.drawing.canvas import Lighting
from agent.simulation.drawing.leafless import leafless
from agent.simulation.leaf import Leaf, Specimen
from agent.training.examples import TILE_PX, Examples, Field, cut_examples, join
from agent.training.pair.cutouts import Cutouts
from agent.vision.geometry import BOX_MARGIN, SLIGHTLY_OPEN

LEAVES_PER_DELIVERY = 4
PATCHES_PER_LEAF = 24


class DrawnLeaves(IterableDataset):
    def __init__(self, seed: int, cutouts: Cutouts | None) -> None:
        self.seed, self.cutouts = seed, cutouts

    def __iter__(self) -> Iterator[Examples]:
        cv2.setNumThreads(0)
        worker = get_worker_info()
        for delivery in count():
            rng = np.random.default_rng([self.seed, worker.id if worker else 0, delivery])
            yield join([self._draw(rng) for _ in range(LEAVES_PER_DELIVERY)])

    def _draw(self, rng: np.random.Generator) -> Examples:
        seed, size = int(rng.integers(2**62)), (TILE_PX, TILE_PX)
        everywhere = np.full(size, 255, np.uint8)
        if rng.random() < 0.1:
            return cut_examples(leafless(seed, size), everywhere, np.zeros((0, len(Field)), np.float32))
        specimen = Specimen.random(rng)
        pasted = self.cutouts is not None and not specimen.grass and rng.random() < 0.1
        leaf = Leaf(seed, size, specimen, self.cutouts if pasted else None)
        if rng.random() < 0.04:
            leaf.sites.clear()  # the upper side of many leaves has none
        n = len(leaf.sites)
        wide = rng.triangular(0, 0.08, 0.38 if specimen.grass else 0.7, n)
        frame, truth = leaf.draw((wide * (rng.random(n) < rng.uniform(0.6, 1))).tolist())
        stomata = np.full((n, len(Field)), np.nan, np.float32)
        known = [Field.X, Field.Y, Field.ANGLE, Field.LENGTH, Field.WIDTH, Field.OPENNESS, Field.BLUR]
        known += [Field.PORE_LENGTH, Field.PORE_FILL]
        stomata[:, known] = np.reshape([astuple(stoma) for stoma in truth], (n, len(known)))
        stomata[:, [Field.LENGTH, Field.WIDTH]] += BOX_MARGIN * specimen.stoma_px
        stomata[:, Field.IS_OPEN] = stomata[:, Field.OPENNESS] >= SLIGHTLY_OPEN
        stomata[:, Field.REFLECTED] = specimen.lighting is Lighting.REFLECTED and not pasted
        if pores_unknown := pasted or specimen.shallow:
            stomata[:, [Field.OPENNESS, Field.IS_OPEN, Field.BLUR]] = np.nan
        examples = cut_examples(frame, everywhere, stomata)
        keep = rng.permutation(len(examples.pores))[: 3 if pores_unknown else PATCHES_PER_LEAF]
        return Examples(examples.tiles, examples.outlines, examples.patches[keep], examples.pores[keep])
