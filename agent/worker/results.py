"""What the worker sends back. Plain values and JPEG bytes, so that the daemon needs no OpenCV."""

from dataclasses import dataclass

from agent.findings import Analysis


@dataclass(frozen=True)
class LoadedModel:
    hash: str
    provider: str
    fallback: str | None  # why a better provider was passed over


@dataclass(frozen=True)
class Frame:
    width: int
    height: int
    digest: bytes  # equal only for frames that are the same to the last bit
    jpeg: bytes


@dataclass(frozen=True)
class Examined:
    analysis: Analysis
    annotated_jpeg: bytes


@dataclass(frozen=True)
class Glimpse:
    """A frame for the preview."""

    size: tuple[int, int]
    jpeg: bytes  # may be smaller than `size`
    focus: float
    analysis: Analysis
    pitch_px: float | None  # between a micrometer's ticks
