"""Trains networks side by side for a set time or number of steps, on whatever hardware there is."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import Progress
from torch import nn

from agent.core.errors import StomataError
from agent.teaching.labels import LabelledFrame
from agent.training.learner import Learner

CHECKPOINT_EVERY_S = 60


@dataclass(frozen=True)
class Budget:
    minutes: float = 0
    steps: int | None = None  # in place of the minutes, so that a comparison does not depend on the machine's load

    def used(self, seconds: float, steps: int) -> float:
        spent, total = (seconds, 60 * self.minutes) if self.steps is None else (steps, self.steps)
        return spent / total if total else 1


def prepare(seed: int) -> str:
    """Returns the device to train on."""
    torch.manual_seed(seed)
    torch.backends.cudnn.benchmark = True
    return "cuda" if torch.cuda.is_available() else "cpu"


def load_weights(network: nn.Module, files: Sequence[Path]) -> None:
    """Several are averaged: stages of one training lie in one valley, and their mean is steadier than any of them."""
    if not files:
        return
    try:
        stages = [torch.load(file, "cpu") for file in files]
        network.load_state_dict({key: torch.stack([s[key].float() for s in stages]).mean(0) for key in stages[0]})
    except OSError as error:
        raise StomataError(f"{error.filename}: {error.strerror}") from None
    except (RuntimeError, KeyError):
        raise StomataError(f"{files[0]} holds the weights of another preset, size or set of classes") from None


def fit(
    learners: Mapping[str, Learner],
    out: Path,
    budget: Budget,
    frames: Sequence[LabelledFrame],
    settings: dict,
    restock: Callable[[], None] = lambda: None,
) -> None:
    """Resumes from the checkpoint in `out`, provided that it was trained on these `frames` with these `settings`."""
    labels = [(frame.path.name, frame.labels) for frame in frames]
    checkpoint, task = out / "checkpoint.pt", settings | {"labels": sha256(repr(labels).encode()).hexdigest()}
    spent = _resume(checkpoint, learners, task) if checkpoint.exists() else 0.0
    first = next(iter(learners.values()))
    began, saved_at, used = time.monotonic() - spent, spent, budget.used(spent, first.steps)
    torch.manual_seed(torch.initial_seed() + first.steps)  # a resumed training must not see the same views again
    with Progress(console=Console(stderr=True), transient=True) as bar:
        line = bar.add_task("training", total=1)
        while used < 1:
            restock()
            losses = {name: learner.step(used) for name, learner in learners.items()}
            spent = time.monotonic() - began
            used = budget.used(spent, first.steps)
            due = used >= 1 or spent > saved_at + CHECKPOINT_EVERY_S
            if due or first.steps % 20 == 1:  # reading a loss waits for the GPU
                report = ", ".join(f"{name} loss {loss:.2f}" for name, loss in losses.items())
                if not all(loss.isfinite() for loss in losses.values()):
                    raise StomataError(f"The training has diverged ({report}); give a lower --rate")
                bar.update(line, completed=used, description=report)
            if due:
                states = {name: learner.state() for name, learner in learners.items()}
                torch.save({"seconds": spent, "task": task} | states, f"{checkpoint}~")
                Path(f"{checkpoint}~").replace(checkpoint)
                saved_at = spent
                bar.console.print(f"Saved after {spent / 60:.1f} min and {first.steps} steps: {report}")


def _resume(checkpoint: Path, learners: Mapping[str, Learner], task: dict) -> float:
    saved = torch.load(checkpoint, "cpu")
    if changed := [key for key, value in task.items() if saved["task"].get(key) != value]:
        raise StomataError(f"{checkpoint.parent} holds a training with other {', '.join(changed)}; give another --out")
    for name, learner in learners.items():
        learner.restore(saved[name])
    return saved["seconds"]
