"""What teaching achieved. Plain values."""

from dataclasses import dataclass
from pathlib import Path

Verdict = tuple[bool, bool]  # read as open, and labelled open


@dataclass(frozen=True)
class Comparison:
    """One network's figure on frames that it did not learn from; None where the labels cannot tell."""

    before: float | None  # untaught
    after: float | None
    kept: bool
    note: str


@dataclass(frozen=True)
class Outcome:
    lesson: bytes | None  # what should be in force, which may be so already; None for a model that stays untaught
    model_hash: str  # of the model with that lesson
    finding: Comparison  # F1
    reading: Comparison  # the mean of the share right among open and among closed stomata
    state_labels: tuple[int, int]  # open, closed
    held_out: dict[Path, list[Verdict]]  # for each picture, by the reader that should be in force, had it not seen it
    # Set when an earlier reader stays. It may have learnt from any frame but those that this model went on to measure.
    unseen_only_by: str | None
    unreadable: list[Path]  # pictures that were left out
