"""The simplest day for a simulated leaf: closed at night, most open at noon."""

from datetime import datetime
from math import pi, sin


def open_fraction_at(local_time: datetime) -> float:
    hour = local_time.hour + local_time.minute / 60
    return 0.1 + 0.8 * max(0.0, sin(pi * (hour - 6) / 12))
