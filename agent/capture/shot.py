"""What the daemon tells a source about one capture."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shot:
    number: int = 0  # counts this camera's captures; a folder replays by it
    open_fraction: float = 0.5  # how many of a simulated leaf's stomata are open
