"""A day in equal slots, so that every hour weighs the same however often it was measured, and gaps stay gaps."""

from bisect import bisect
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import Any

from agent.advice.daylight import Almanac
from agent.advice.values import Moment
from agent.core.clock import parse_timestamp

Row = Mapping[str, Any]

SLOT = timedelta(minutes=10)
SLOT_H = SLOT / timedelta(hours=1)
REACH_S = 15 * 60, 35 * 60  # how far a reading speaks for, at a quick pace and at most
SMOOTHED_SLOTS = 2  # on each side
MOSTLY = 0.8


@dataclass(frozen=True)
class Slot:
    at: datetime
    opening: float | None
    light_umol: float | None  # measured, or else expected
    light_measured: bool
    vpd_kpa: float | None


def basis(readings: Sequence[Row]) -> tuple[str | None, str | None]:
    """The series with the most usable readings, since two cannot be compared, and the best measure that it has."""
    usable = [reading for reading in readings if reading["status"] == "ok"]
    if not usable:
        return None, None
    [(series, count)] = Counter(reading["series_id"] for reading in usable).most_common(1)
    widths = sum(reading["series_id"] == series and reading["relative_opening"] is not None for reading in usable)
    return series, "relative_opening" if widths >= MOSTLY * count else "open_ratio"


def slots_of(start: datetime, end: datetime, readings: Sequence[Row], almanac: Almanac) -> list[Slot]:
    series, measure = basis(readings)
    times = [parse_timestamp(reading["taken_at"]).timestamp() for reading in readings]
    pace_s = median([later - earlier for earlier, later in pairwise(times)] or [0])
    reach_s = min(max(REACH_S[0], 0.6 * pace_s), REACH_S[1])
    moments = [start + n * SLOT for n in range((end - start) // SLOT)]

    def nearest(name: str | None, of_the_leaf: bool = False) -> list[Any]:
        known = [
            (time, reading[name])
            for time, reading in zip(times, readings, strict=True)
            if name and reading[name] is not None and (not of_the_leaf or reading["series_id"] == series)
        ]
        return [_nearest(known, moment.timestamp(), reach_s) for moment in moments]

    slots = []
    columns = nearest(measure, True), nearest("light_umol"), nearest("grow_lamps_on"), nearest("vpd_kpa")
    for at, opening, light, lamps, vpd in zip(moments, *columns, strict=True):
        when = Moment(at.timestamp(), 0)
        expected = almanac.light(when, almanac.lamp_hours(when) if lamps is None else bool(lamps))
        slots.append(Slot(at, opening, expected if light is None else light, light is not None, vpd))
    return _smoothed(slots)


def _nearest(known: list[tuple[float, Any]], time: float, reach_s: float) -> Any:
    place = bisect(known, time, key=lambda pair: pair[0])
    near = [pair for pair in known[max(0, place - 1) : place + 1] if abs(pair[0] - time) <= reach_s]
    return min(near, key=lambda pair: abs(pair[0] - time))[1] if near else None


def _smoothed(slots: list[Slot]) -> list[Slot]:
    """A median drops a stray reading, and leaves a step where it is."""

    def around(place: int) -> float:
        window = slots[max(0, place - SMOOTHED_SLOTS) : place + SMOOTHED_SLOTS + 1]
        return median(slot.opening for slot in window if slot.opening is not None)

    return [slot if slot.opening is None else replace(slot, opening=around(n)) for n, slot in enumerate(slots)]
