"""What somebody says is in a picture."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import isfinite
from pathlib import Path

from agent.findings import Box, State, state_named

TWO_STATES = State.CLOSED, State.OPEN
FOUR_STATES = State.CLOSED, State.SOPEN, State.MOPEN, State.LOPEN


@dataclass(frozen=True)
class Label:
    box: Box
    is_open: bool | None = None
    aperture_um: float | None = None
    doubtful: bool = False  # COCO's `iscrowd`: neither a stoma to find nor background
    grade: State | None = None  # where the label says how far open

    @classmethod
    def named(cls, box: Box, name: str) -> "Label":
        try:
            state = state_named(name)
        except ValueError as error:
            raise ValueError(f"{error}: rename it to stoma, open, closed, sopen, mopen or lopen") from None
        if not (all(map(isfinite, box)) and box[2] > box[0] and box[3] > box[1]):
            raise ValueError(f"the box {[round(edge, 1) for edge in box]} has no area")
        grade = state if state in (State.SOPEN, State.MOPEN, State.LOPEN) else None
        return cls(box, None if state is None else state is not State.CLOSED, grade=grade)

    @property
    def state(self) -> State | None:
        return self.grade or {True: State.OPEN, False: State.CLOSED, None: None}[self.is_open]

    @property
    def name(self) -> str:
        return str(self.state or "stoma")


@dataclass(frozen=True)
class LabelledFrame:
    path: Path
    labels: tuple[Label, ...]
    exhaustive: bool = True  # false where stomata were left unboxed
    rejected: tuple[Box, ...] = ()  # finds that are not stomata


def states_of(frames: Iterable[LabelledFrame]) -> tuple[State, ...]:
    """The finest states that all of these labels can be given in: four, two, or none unless both sides are seen."""
    seen = {label.state for frame in frames for label in frame.labels if label.state and not label.doubtful}
    if State.CLOSED not in seen or len(seen) < 2:
        return ()
    return TWO_STATES if State.OPEN in seen else FOUR_STATES
