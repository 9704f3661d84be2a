"""From labelled frames to one of the papers' detectors, in ONNX."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import median

import numpy as np
import torch
from torch import Tensor, nn

from agent.teaching.labels import LabelledFrame, states_of
from agent.training.examples import Examples, Field, join
from agent.training.export import write_onnx
from agent.training.fit import Budget, fit, load_weights, prepare
from agent.training.learner import Learner, Sgd, half_precision
from agent.training.papers.losses import yolov8_loss, yolox_loss
from agent.training.papers.networks import PaperDetector
from agent.training.papers.presets import Preset
from agent.training.papers.views import views
from agent.training.pool import Pool
from agent.training.quantization.detectors import quantize_detector
from agent.training.real import frame_examples
from agent.vision.picture_files import upright_size

COARSEST_STRIDE = 32
STOMATA_ACROSS = 3  # the width of a view on a CPU, where whole frames are too slow


def train(
    frames: Sequence[LabelledFrame], preset: Preset, out: Path, budget: Budget, start: Sequence[Path], seed: int
) -> Path:
    """Returns the INT8 model."""
    out.mkdir(parents=True, exist_ok=True)
    device, states = prepare(seed), states_of(frames)
    sizes = [upright_size(frame.path) for frame in frames]
    examples = join([frame_examples(f, preset.side / max(size)) for f, size in zip(frames, sizes, strict=True)])
    network = PaperDetector(preset, len(states) or 1)
    load_weights(network, [folder / "detector.pt" for folder in start])
    pool = Pool(examples.tiles, examples.outlines, np.ones(len(examples.tiles)), 0, device)
    side = _rounded(min(preset.side, 640)) if device == "cuda" else _view_side(examples)

    def loss(network: nn.Module, _average: nn.Module, pool: Pool, batch: int, _progress: Tensor) -> Tensor:
        assert isinstance(network, PaperDetector)
        pictures, truth, labelled = views(*pool.sample(batch, 0), side, states)
        with half_precision(pictures):
            guesses = network.guess(pictures.contiguous(memory_format=torch.channels_last))
        across, down = guesses.centres.long().unbind(1)
        loss_of = yolox_loss if network.yolox else yolov8_loss
        return loss_of(guesses, truth, labelled[:, down, across], preset.box_loss)

    optimizer = Sgd(preset.rate, preset.momentum, preset.weight_decay)
    learner = Learner(network, loss, pool, preset.batch, optimizer)
    fit({"detector": learner}, out, budget, frames, asdict(preset) | {"seed": seed})

    columns, rows = (_rounded(median(preset.side * size[axis] / max(size) for size in sizes)) for axis in (0, 1))
    names = {"names": str(dict(enumerate(map(str, states or ["stoma"]))))}
    sample = torch.zeros(1, 3, rows, columns)
    float_file = write_onnx("detector", learner.average.cpu(), sample, out, "images", {}, ["output0"], names)
    quantize_detector(float_file, out / "detector.onnx", [frame.path for frame in frames])
    return out / "detector.onnx"


def _view_side(examples: Examples) -> int:
    lengths = examples.outlines[..., Field.LENGTH : Field.WIDTH + 1].max(2)
    return _rounded(float(np.clip(STOMATA_ACROSS * np.median(lengths[lengths > 0]), 128, 640)))


def _rounded(side: float) -> int:
    return int(-(-side // COARSEST_STRIDE) * COARSEST_STRIDE)
