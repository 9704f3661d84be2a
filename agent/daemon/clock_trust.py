"""Whether the date can be believed. A board without a battery boots in 1970, and may fall back there later."""

import ctypes
import sys
from datetime import datetime, timedelta, timezone

EARLIEST = datetime(2025, 1, 1, tzinfo=timezone.utc)  # older than this program
_TIME_ERROR = 5


def is_trusted(now: datetime, latest_trusted: datetime | None) -> bool:
    """A clock that went back is believed again once it has caught up, or when a time server vouches for it."""
    went_back = latest_trusted is not None and now < latest_trusted - timedelta(minutes=1)
    return now >= EARLIEST and (not went_back or _vouched_for(now))


def _vouched_for(now: datetime) -> bool:
    return abs(now - datetime.now(timezone.utc)) <= timedelta(minutes=5) and is_synchronised()


def is_synchronised() -> bool:
    if sys.platform != "linux":
        return False
    return 0 <= ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(512)) < _TIME_ERROR  # all zeros: only asks
