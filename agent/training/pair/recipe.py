"""From labelled frames to the finder and the reader that the agent runs."""

import math
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor

from agent.teaching.labels import LabelledFrame
from agent.training.examples import Examples, Field, join
from agent.training.export import write_onnx
from agent.training.fit import Budget, fit, load_weights, prepare
from agent.training.learner import AdamW, Learner
from agent.training.pair import finder_loss, reader_loss
from agent.training.pair.crops import spoiled_crops
from agent.training.pair.cutouts import Cutouts
from agent.training.pair.drawn import DrawnLeaves
from agent.training.pair.model_labels import label_with
from agent.training.pair.networks import Finder, Reader
from agent.training.pair.supply import Supply
from agent.training.pool import Pool
from agent.training.quantization.graphs import INTEGER_OPS, quantize
from agent.training.real import real_sources

CALIBRATION_VIEWS = 64
INTERFACES = {
    "finder": ("frames", {2: "rows", 3: "columns"}, ["logits", "reach", "features"]),
    "reader": ("crops", {0: "count"}, ["pores", "features"]),
}
FLOAT_PARTS = ("/normalise", "/last", "/score/", "/box/")


def train(
    frames: Sequence[LabelledFrame],
    cutouts_zip: Path | None,
    rate: float | None,
    out: Path,
    budget: Budget,
    start: Sequence[Path],
    seed: int,
    only: str | None = None,
) -> Path:
    """Returns the INT8 finder, which has its reader beside it. With `only`, the other network stays as it starts."""
    device, sources = prepare(seed), real_sources(frames)
    cutouts = Cutouts(cutouts_zip) if cutouts_zip else None
    learners = _learners(sources, start, rate, device)
    trained = {only: learners[only]} if only else learners
    with Supply(lambda: DrawnLeaves(seed + max(each.steps for each in trained.values()), cutouts), device) as supply:

        def restock() -> None:
            for tiles, outlines, patches, pores in supply.take():
                learners["finder"].pool.add(tiles, outlines)
                learners["reader"].pool.add(patches, pores)

        fit(trained, out, budget, frames, {"family": "pair", "seed": seed, "only": only}, restock)
    samples = _calibration_samples(join([*sources, *islice(DrawnLeaves(seed, cutouts), 16)]))
    for name, learner in learners.items():
        model = onnx.load(write_onnx(name, learner.average.cpu(), samples[name][0], out, *INTERFACES[name]))
        nodes = [node.name for node in model.graph.node if _runs_in_integers(name, node)]
        quantize(model, out / f"{name}.onnx", nodes, [sample.contiguous().numpy() for sample in samples[name]])
    return out / "finder.onnx"


def _learners(sources: list[Examples], start: Sequence[Path], rate: float | None, device: str) -> dict[str, Learner]:
    real, finder, reader = join(sources), Finder(), Reader()
    load_weights(finder, [folder / "finder.pt" for folder in start])
    load_weights(reader, [folder / "reader.pt" for folder in start])
    if start:
        label_with(reader.eval(), real)
    batch, room = (192, 12_000) if device == "cuda" else (16, 600)
    # A small source gets more than its share, since variety matters more than bulk.
    tile_weights = np.concatenate([np.full(len(s.tiles), (len(s.pores) + 1) ** 0.6 / len(s.tiles)) for s in sources])
    tiles = Pool(real.tiles, real.outlines, tile_weights, room, device)
    patches = Pool(real.patches, real.pores, _patch_weights(real.pores), 24 * room, device)
    parts = {
        "finder": (finder, finder_loss.finder_loss, tiles, batch),
        "reader": (reader.train(), reader_loss.reader_loss, patches, 4 * batch),
    }
    learners = {}
    for name, (network, loss, pool, size) in parts.items():
        optimizer = AdamW(rate or 3e-3 * min(1, math.sqrt(size / 256)))
        learners[name] = Learner(network, loss, pool, size, optimizer, replay=True)
    return learners


def _patch_weights(pores: np.ndarray) -> np.ndarray:
    """Fixed shares for each kind of label, so that no large source sets what the reader expects."""
    state, measured = pores[:, Field.IS_OPEN], pores[:, Field.APERTURE] > 0
    groups = (state == 0, 0.23), ((state == 1) & ~measured, 0.31), (measured, 0.12), (np.isnan(state), 0.3)
    return np.sum([share * members / max(1, members.sum()) for members, share in groups], axis=0)


def _calibration_samples(examples: Examples) -> dict[str, list[Tensor]]:
    """Augmented views, so that the ranges also hold for leaves unlike these."""
    torch.manual_seed(0)
    tiles = torch.randint(len(examples.tiles), (CALIBRATION_VIEWS,)).numpy()
    patches = torch.randint(len(examples.patches), (16 * CALIBRATION_VIEWS,)).numpy()
    frames = finder_loss.views(torch.from_numpy(examples.tiles[tiles]), torch.from_numpy(examples.outlines[tiles]))[0]
    truth = reader_loss.columns(torch.from_numpy(examples.pores[patches]))
    pores = reader_loss.drawn_pores(truth)
    crops = spoiled_crops(
        torch.from_numpy(examples.patches[patches]), pores, pores.width > 0, truth[Field.BLUR]
    ).pictures
    return {
        "finder": list(frames.split(1)),
        "reader": list(crops.split(64)),
    }


def _runs_in_integers(network: str, node: onnx.NodeProto) -> bool:
    if network == "reader":
        return node.op_type in INTEGER_OPS and node.name.startswith("/body/")
    return node.op_type in INTEGER_OPS and not node.name.startswith(FLOAT_PARTS) and node.output[0] != "reach"
