"""From a folder of labelled pictures to the files that the agent runs."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor

from agent.training import finding, reading
from agent.training.cutouts import Cutouts
from agent.training.drawn import DrawnLeaves
from agent.training.examples import Examples, join
from agent.training.export import export
from agent.training.fit import fit
from agent.training.real import real_sources

CALIBRATION_VIEWS = 64


def train(
    data: Path, out: Path, minutes: float, start: Sequence[Path] = (), extra_labels: Path | None = None, seed: int = 0
) -> None:
    sources = real_sources(data, extra_labels)
    cutouts = Cutouts(data / "cutouts.zip") if (data / "cutouts.zip").exists() else None
    out.mkdir(parents=True, exist_ok=True)
    networks = fit(sources, cutouts, out / "checkpoint.pt", minutes, start, seed)
    samples = _calibration_samples(join([*sources, *islice(DrawnLeaves(seed, cutouts), 16)]))
    for name, network in networks.items():
        export(name, network, samples[name], out)


def _calibration_samples(examples: Examples) -> dict[str, list[Tensor]]:
    """Augmented views, so that the ranges also hold for leaves unlike these."""
    torch.manual_seed(0)
    tiles = torch.randint(len(examples.tiles), (CALIBRATION_VIEWS,)).numpy()
    patches = torch.randint(len(examples.patches), (16 * CALIBRATION_VIEWS,)).numpy()
    frames = finding.views(torch.from_numpy(examples.tiles[tiles]), torch.from_numpy(examples.outlines[tiles]))[0]
    return {
        "finder": list(frames.split(1)),
        "reader": list(reading.views(torch.from_numpy(examples.patches[patches]))[1].split(64)),
    }
