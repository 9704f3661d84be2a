"""What somebody says is in a picture."""

import re
from dataclasses import dataclass
from math import isfinite
from pathlib import Path

from agent.findings import Box, State

SPELLINGS = {
    State.CLOSED: ("closed", "close", "shut"),
    State.SOPEN: ("sopen", "slightlyopen"),
    State.MOPEN: ("mopen", "moderatelyopen"),
    State.LOPEN: ("lopen", "fullyopen", "wideopen"),
    State.OPEN: ("open", "opened", "partiallyopen"),
    None: ("", "unreadable", "unknown"),
}


@dataclass(frozen=True)
class Label:
    box: Box
    is_open: bool | None = None
    aperture_um: float | None = None
    doubtful: bool = False  # COCO's `iscrowd`: neither a stoma to find nor background
    grade: State | None = None  # where the label says how far open

    @classmethod
    def named(cls, box: Box, name: str) -> "Label":
        state = state_named(name)
        if not (all(map(isfinite, box)) and box[2] > box[0] and box[3] > box[1]):
            raise ValueError(f"the box {[round(edge, 1) for edge in box]} has no area")
        grade = state if state in (State.SOPEN, State.MOPEN, State.LOPEN) else None
        return cls(box, None if state is None else state is not State.CLOSED, grade=grade)

    @property
    def name(self) -> str:
        return self.grade.value if self.grade else {True: "open", False: "closed", None: "stoma"}[self.is_open]


@dataclass(frozen=True)
class LabelledFrame:
    path: Path
    labels: tuple[Label, ...]
    exhaustive: bool = True  # false where stomata were left unboxed
    rejected: tuple[Box, ...] = ()  # finds that are not stomata


def state_named(name: str) -> State | None:
    """`Closed_Stomata`, `close` and `stoma-closed` all mean closed; plain `stoma` gives no state."""
    word = re.sub(r"stomatas?|stomates?|stomas?|[\W_]", "", str(name).lower())
    for state, spellings in SPELLINGS.items():
        if word in spellings:
            return state
    raise ValueError(f"the class {name!r} is unknown: rename it to stoma, open, closed, sopen, mopen or lopen")
