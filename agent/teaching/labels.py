"""What somebody says is in a picture."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

from agent.core.analysis import Box, State, state_named

TWO_STATES = State.CLOSED, State.OPEN
FOUR_STATES = State.CLOSED, State.SOPEN, State.MOPEN, State.LOPEN
FARTHEST_PX = 1e5
_STATES = {state.value: state for state in State}

Verdict = Literal["closed", "sopen", "mopen", "lopen", "open", "stoma", "doubtful", "rejected"]


@dataclass(frozen=True)
class Label:
    """`stoma` is one whose state is not known. `doubtful` is COCO's `iscrowd`: neither a stoma to find nor background.
    `rejected` is no stoma, and None takes a label back."""

    __pydantic_config__ = {"extra": "forbid", "allow_inf_nan": False}  # noqa: RUF012

    box: Box
    verdict: Verdict | None = "stoma"
    aperture_um: float | None = None
    pore_width_px: float | None = None  # where the grower has corrected it

    def __post_init__(self) -> None:
        left, top, right, bottom = self.box
        if not (right > left and bottom > top):
            raise ValueError(f"the box {[round(edge, 1) for edge in self.box]} has no area")
        if self.pore_width_px is not None and not 0 <= self.pore_width_px <= max(right - left, bottom - top):
            raise ValueError(f"a pore {self.pore_width_px:g} pixels wide does not fit in its box")
        if max(map(abs, self.box)) > FARTHEST_PX:
            raise ValueError(f"the box {list(self.box)} lies outside any picture")

    @classmethod
    def named(cls, box: Box, name: str) -> "Label":
        """From a class name as any labelling tool spells it."""
        try:
            state = state_named(name)
        except ValueError as error:
            raise ValueError(f"{error}: rename it to stoma, open, closed, sopen, mopen or lopen") from None
        return cls(box, cast(Verdict, str(state or "stoma")))

    @property
    def state(self) -> State | None:
        return _STATES.get(self.verdict or "")

    @property
    def is_open(self) -> bool | None:
        return None if self.state is None else self.state is not State.CLOSED

    @property
    def grade(self) -> State | None:
        """Where the label says how far open."""
        return self.state if self.state in FOUR_STATES[1:] else None

    @property
    def doubtful(self) -> bool:
        return self.verdict == "doubtful"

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
