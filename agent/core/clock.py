"""Time, as the daemon sees it. Demos and long tests run the same code on a clock that skips the waiting."""

import re
import time
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from math import inf

Wait = Callable[[float], bool]  # blocks for up to that many real seconds; true if something woke it

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_TERM = r"\s*([0-9]{1,6}(?:\.[0-9]+)?) ?([wdhms])"


def parse_duration(text: object) -> timedelta:
    """A length of time as people write it: "90s", "10m", "1h30m", "7d"."""
    if not isinstance(text, str) or not re.fullmatch(f"(?:{_TERM}){{1,5}}", text.strip()):
        raise ValueError(f'{text!r} is not a duration; write one like "30s", "10m", "1h30m" or "7d"')
    return timedelta(seconds=sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_TERM, text)))


def timestamp(moment: datetime) -> str:
    """UTC, ISO 8601 and of fixed width, so that text order is time order."""
    return moment.astimezone(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_timestamp(text: str) -> datetime:
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


class Clock:
    def now(self) -> datetime:
        """For stamping only: it steps when a device without a battery learns the time."""
        return datetime.now(timezone.utc)

    def monotonic(self) -> float:
        """For ages and intervals."""
        return time.monotonic()

    def idle(self, seconds: float, wait: Wait) -> None:
        """Let up to `seconds` pass while there is nothing to do. It may return sooner."""
        wait(min(seconds, 1.0))


class FastClock(Clock):
    """Runs at the real rate while the daemon works, and `speed` times faster, in strides, while it idles."""

    def __init__(self, start: datetime, speed: float = inf, stride_s: float = 60.0) -> None:
        self._start = start.astimezone(timezone.utc)
        self._origin = time.monotonic()
        self.speed = speed
        self._stride_s = stride_s

    def now(self) -> datetime:
        return self._start + timedelta(seconds=self.monotonic())

    def monotonic(self) -> float:
        return time.monotonic() - self._origin

    def idle(self, seconds: float, wait: Wait) -> None:
        stride = min(seconds, self._stride_s)
        if not wait(stride / self.speed):
            self.advance(stride - stride / self.speed)

    def advance(self, seconds: float) -> None:
        self._origin -= seconds

    def step_to(self, moment: datetime) -> None:
        """Set the date, as a time server would. No time passes."""
        self._start += moment - self.now()
