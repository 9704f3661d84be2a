"""What was seen in one frame. Plain values, so that every part can share them without importing OpenCV."""

import re
from dataclasses import dataclass, fields, replace
from enum import Enum
from math import sqrt
from statistics import fmean
from typing import Any

from agent.core.pore import Pore

Box = tuple[float, float, float, float]

ANNOTATED = ".annotated.jpg"  # ends the name of the daemon's copy of a picture, with its analysis drawn on it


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
    UNRESOLVED = "unresolved"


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


@dataclass(frozen=True, slots=True)
class Stoma:
    box: Box  # x1, y1, x2, y2 in the frame's pixels
    score: float
    state: State
    openness: float | None  # pore width over pore length
    track: int | None = None  # on a followed leaf, the same number for the same stoma
    pore: Pore | None = None  # None where it is unreadable, or the model has only states

    def on_track(self, track: int | None) -> "Stoma":
        return Stoma(self.box, self.score, self.state, self.openness, track, self.pore)

    def to_dict(self, um_per_px: float | None = None) -> dict[str, Any]:
        """With the names of the view `stomata`."""
        flat = {name: getattr(self, name) for name in ("box", "score", "state", "openness", "track")}
        flat |= {f"pore_{field.name}": getattr(self.pore, field.name, None) for field in fields(Pore)}
        if um_per_px:
            for name, power in ("pore_length_px", 1), ("pore_width_px", 1), ("pore_area_px2", 2):
                flat[name.replace("px", "um")] = flat[name] and rounded(flat[name] * um_per_px**power)
        return flat


@dataclass(frozen=True)
class Following:
    """How a frame relates to the earlier frames of its leaf."""

    same_leaf: bool | None = None  # None when they show too little to tell
    drift_px: float | None = None  # how far the leaf has moved since the frame before
    pairs: int = 0  # stomata read in both
    change: float | None = None  # of the open ratio among those
    relative_opening: float | None = None  # how wide the pores are against their own widest
    relative_opening_error: float | None = None  # one standard error


@dataclass(frozen=True)
class Analysis:
    status: Status
    stomata: tuple[Stoma, ...] = ()
    analysis_ms: float = 0.0
    stoma_px: float | None = None  # typical stoma length; passing it to the next analysis skips the search for scale
    brightness: float | None = None  # mean grey level, 0 to 1
    sharpness: float | None = None  # higher is sharper; comparable only within one scene
    density_per_px2: float | None = None  # wherever the stomata could be counted
    following: Following = Following()
    openness_error: float | None = None  # one standard error of `mean_openness`

    def refused(self, status: Status) -> "Analysis":
        """With what was found, but no figure that could be acted on."""
        return replace(self, status=status, density_per_px2=None, following=Following(), openness_error=None)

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

    @property
    def mean_pore_width_px(self) -> float | None:
        widths = [stoma.pore.width_px for stoma in self.stomata if stoma.pore]
        return fmean(widths) if widths and self.status is Status.OK else None

    def summary(self, um_per_px: float | None = None) -> dict[str, str | float | None]:
        """The fields that `analyze` and a reading have in common."""
        width_px, density = self.mean_pore_width_px, self.density_per_px2
        return {
            "status": self.status.value,
            "total": len(self.stomata),
            "open": self.open,
            "closed": self.closed,
            "unreadable": self.count(State.UNREADABLE),
            "open_ratio": rounded(self.open_ratio),
            "mean_openness": rounded(self.mean_openness),
            "mean_openness_error": rounded(self.openness_error, 4),
            "mean_pore_width_px": rounded(width_px, 2),
            "mean_pore_width_um": rounded(width_px * um_per_px) if um_per_px and width_px is not None else None,
            "relative_opening": rounded(self.following.relative_opening),
            "relative_opening_error": rounded(self.following.relative_opening_error),
            "density_per_mm2": rounded(density * 1e6 / um_per_px**2, 1) if um_per_px and density else None,
            "analysis_ms": round(self.analysis_ms, 1),
        }


def rounded(value: float | None, digits: int = 3) -> float | None:
    return None if value is None else round(float(value), digits)
