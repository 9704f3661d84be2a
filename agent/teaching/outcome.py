"""What teaching achieved. Plain values."""

from dataclasses import dataclass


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
