"""Trains both networks side by side for a set time, on whatever hardware there is."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress
from torch import nn

from agent.errors import StomataError
from agent.training.cutouts import Cutouts
from agent.training.drawn import DrawnLeaves
from agent.training.examples import Examples, Field, join
from agent.training.finding import finder_loss
from agent.training.learner import Learner
from agent.training.networks import Finder, Reader
from agent.training.pool import Pool
from agent.training.reading import reader_loss
from agent.training.supply import Supply

CHECKPOINT_EVERY_S = 60


def fit(
    sources: list[Examples], cutouts: Cutouts | None, checkpoint: Path, minutes: float, start: Sequence[Path], seed: int
) -> dict[str, nn.Module]:
    """Returns the networks by name. Resumes from `checkpoint` if there is one, or else from the weights in `start`."""
    torch.manual_seed(seed)
    torch.backends.cudnn.benchmark = True
    device = "cuda" if torch.cuda.is_available() else "cpu"
    learners = _learners(sources, start, device)
    spent = 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device)
        spent = saved["seconds"]
        for name, learner in learners.items():
            learner.restore(saved[name])

    with (
        Supply(DrawnLeaves(seed + int(spent), cutouts), device) as supply,
        Progress(console=Console(stderr=True)) as bar,
    ):
        task = bar.add_task("training", total=60 * minutes, completed=int(spent))
        began, saved_at, steps = time.monotonic() - spent, spent, 0
        while spent < 60 * minutes:
            for tiles, outlines, patches, pores in supply.take(wait=steps == 0):
                learners["finder"].pool.add(tiles, outlines)
                learners["reader"].pool.add(patches, pores)
            losses = {name: learner.step(spent / (60 * minutes)) for name, learner in learners.items()}
            spent, steps = time.monotonic() - began, steps + 1
            if steps % 20 == 1:
                report = ", ".join(f"{name} loss {loss:.2f}" for name, loss in losses.items())
                bar.update(task, completed=spent, description=report)
            if spent > min(saved_at + CHECKPOINT_EVERY_S, 60 * minutes):
                torch.save(
                    {"seconds": spent} | {n: learner.state() for n, learner in learners.items()}, f"{checkpoint}~"
                )
                Path(f"{checkpoint}~").replace(checkpoint)
                saved_at = spent
                bar.console.print(f"Saved after {spent / 60:.1f} min and {learners['finder'].steps} steps: {report}")
    return {name: learner.average.cpu() for name, learner in learners.items()}


def _learners(sources: list[Examples], start: Sequence[Path], device: str) -> dict[str, Learner]:
    real = join(sources)
    batch, room = (192, 12_000) if device == "cuda" else (16, 400)
    # A small source gets more than its share, since variety matters more than bulk.
    tile_weights = np.concatenate([np.full(len(s.tiles), (len(s.pores) + 1) ** 0.6 / len(s.tiles)) for s in sources])
    tiles = Pool(real.tiles, real.outlines, tile_weights, room, device)
    patches = Pool(real.patches, real.pores, _patch_weights(real.pores), 16 * room, device)
    networks: dict[str, nn.Module] = {"finder": Finder(), "reader": Reader()}
    if start:
        for name, network in networks.items():
            network.load_state_dict(_mean_weights([folder / f"{name}.pt" for folder in start]))
    return {
        "finder": Learner(networks["finder"], finder_loss, tiles, batch, device),
        "reader": Learner(networks["reader"], reader_loss, patches, 4 * batch, device),
    }


def _mean_weights(files: list[Path]) -> dict[str, torch.Tensor]:
    """Stages of one training lie in one valley, and their mean is steadier than any of them."""
    try:
        stages = [torch.load(file, "cpu") for file in files]
    except OSError as error:
        raise StomataError(f"{error.filename}: {error.strerror}") from None
    return {key: torch.stack([stage[key].float() for stage in stages]).mean(0) for key in stages[0]}


def _patch_weights(pores: np.ndarray) -> np.ndarray:
    """Fixed shares for each kind of label, so that no large source sets what the reader expects."""
    state, measured = pores[:, Field.IS_OPEN], pores[:, Field.APERTURE] > 0
    groups = (state == 0, 0.23), ((state == 1) & ~measured, 0.31), (measured, 0.12), (np.isnan(state), 0.3)
    return np.sum([share * members / max(1, members.sum()) for members, share in groups], axis=0)
