"""What was seen in one frame. Plain values, so that every part can share them without importing OpenCV."""

import re
from dataclasses import dataclass
from enum import Enum
from math import sqrt
from statistics import fmean

Box = tuple[float, float, float, float]


class Word(str, Enum):
    """A word with a number beside it, for consumers that drop strings. Append only: the order is the code."""

    def __str__(self) -> str:
        return self.value

    @property
    def code(self) -> int:
        return list(type(self)).index(self)


class Status(Word):
    OK = "ok"
    DARK = "dark"
    OVEREXPOSED = "overexposed"
    BLURRED = "blurred"
    FROZEN = "frozen"
    NO_LEAF = "no_leaf"
    TOO_SMALL = "too_small"
    TOO_FEW = "too_few"
    CAMERA_FAULT = "camera_fault"
    MODEL_FAULT = "model_fault"


class State(Word):
    CLOSED = "closed"
    SOPEN = "sopen"
    MOPEN = "mopen"
    LOPEN = "lopen"
    OPEN = "open"  # from a model that knows only two states
    UNREADABLE = "unreadable"


OPEN_STATES = (State.SOPEN, State.MOPEN, State.LOPEN, State.OPEN)
SPELLINGS = {
    State.CLOSED: ("closed", "close", "shut"),
    State.SOPEN: ("sopen", "slightlyopen"),
    State.MOPEN: ("mopen", "moderatelyopen"),
    State.LOPEN: ("lopen", "fullyopen", "wideopen"),
    State.OPEN: ("open", "opened", "partiallyopen"),
    None: ("", "unreadable", "unknown"),
}


def state_named(name: str) -> State | None:
    """`Closed_Stomata`, `close` and `stoma-closed` all mean closed; plain `stoma` gives no state."""
    word = re.sub(r"stomatas?|stomates?|stomas?|[^\w?]|_", "", str(name).lower())
    for state, spellings in SPELLINGS.items():
        if word in spellings:
            return state
    raise ValueError(f"the class {name!r} is unknown")


@dataclass(frozen=True)
class Stoma:
    box: Box  # x1, y1, x2, y2 in the frame's pixels
    score: float
    state: State
    openness: float | None  # pore width over pore length
    track: int | None = None  # on a followed leaf, the same number for the same stoma


@dataclass(frozen=True)
class Following:
    """How a frame relates to the earlier frames of its leaf."""

    same_leaf: bool | None = None  # None when they show too little to tell
    drift_px: float | None = None  # how far the leaf has moved since the frame before
    pairs: int = 0  # stomata read in both
    change: float | None = None  # of the open ratio among those


@dataclass(frozen=True)
class Analysis:
    status: Status
    stomata: tuple[Stoma, ...] = ()
    analysis_ms: float = 0.0
    stoma_px: float | None = None  # typical stoma length; passing it to the next analysis skips the search for scale
    brightness: float | None = None  # mean grey level, 0 to 1
    sharpness: float | None = None  # higher is sharper; comparable only within one scene
    following: Following = Following()

    def count(self, *states: State) -> int:
        return sum(stoma.state in states for stoma in self.stomata)

    @property
    def open(self) -> int:
        return self.count(*OPEN_STATES)

    @property
    def closed(self) -> int:
        return self.count(State.CLOSED)

    @property
    def open_ratio(self) -> float | None:
        return self.open / (self.open + self.closed) if self.status is Status.OK else None

    @property
    def ratio_interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval. It covers counting error in this one field, not the rest of the leaf."""
        if (ratio := self.open_ratio) is None:
            return None
        read = self.open + self.closed
        pull = 1.96**2 / read
        centre, margin = ratio + pull / 2, sqrt(pull * ratio * (1 - ratio) + pull**2 / 4)
        return max(0.0, (centre - margin) / (1 + pull)), min(1.0, (centre + margin) / (1 + pull))

    @property
    def mean_openness(self) -> float | None:
        measured = [stoma.openness for stoma in self.stomata if stoma.openness is not None]
        return fmean(measured) if measured and self.status is Status.OK else None

    def summary(self) -> dict[str, str | float | None]:
        """The fields that `analyze` and a reading have in common."""
        ratio = self.open_ratio
        return {
            "status": self.status.value,
            "total": len(self.stomata),
            "open": self.open,
            "closed": self.closed,
            "unreadable": self.count(State.UNREADABLE),
            "open_ratio": None if ratio is None else round(ratio, 3),
            "analysis_ms": round(self.analysis_ms, 1),
        }
