"""The figures of a day, and of the week before it. What the data cannot show stays null."""

from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

from agent.advice.daylight import NIGHT_BELOW_UMOL
from agent.core.clock import timestamp
from agent.core.report import Report
from agent.report.slots import SLOT, SLOT_H, Row, Slot, basis

ENOUGH = 0.75  # of the hours that were not dark
ENOUGH_FOR_A_SUM = 0.9
CLOSED_BELOW = 1 / 3
LEAST_CLOSURE = 0.25
SAME_LIGHT = 0.8  # a smaller share of the earlier light would explain a fall
WEEK_NEEDS_DAYS = 3


class _Seen(NamedTuple):
    at: datetime
    opening: float
    light_umol: float
    vpd_kpa: float | None


def of_the_day(readings: Sequence[Row], slots: list[Slot], dim_umol: float) -> dict[str, Any]:
    series, measure = basis(readings)
    usable = sum(reading["status"] == "ok" for reading in readings)
    not_dark = [slot for slot in slots if slot.light_umol is None or slot.light_umol > NIGHT_BELOW_UMOL] or slots
    figures = {
        "readings": len(readings),
        "usable_share": round(usable / len(readings), 3) if readings else None,
        "light_sum_mol": _light_sum(not_dark),
    }
    if fmean(slot.opening is not None for slot in not_dark) < ENOUGH:
        return figures
    seen = [_Seen(s.at, s.opening, s.light_umol or 0, s.vpd_kpa) for s in slots if s.opening is not None]
    figures |= {"enough_data": 1, "series_id": series, "measure": measure, **_opened_and_closed(seen, slots)}
    if fmean(slot.light_umol is not None for slot in not_dark) < ENOUGH:
        return figures
    figures["daylight_h"] = round(SLOT_H * sum((slot.light_umol or 0) >= dim_umol for slot in slots), 1)
    if lit := [each for each in seen if each.light_umol >= dim_umol]:
        figures["closed_in_daylight_h"] = round(SLOT_H * sum(each.opening < CLOSED_BELOW for each in lit), 1)
        figures["daylight_opening"] = round(fmean(each.opening for each in lit), 3)
        figures |= _midday_closure(lit)
    return figures


def of_the_week(report: Report, week: Sequence[Report]) -> dict[str, Any]:
    """Means over the days with enough data. Openings are compared only within a series and a measure."""
    means = {}
    for name in (field.name.removeprefix("week_") for field in fields(Report) if field.name.startswith("week_")):
        days = [day for day in week if day.enough_data and getattr(day, name) is not None]
        if name == "daylight_opening":
            days = [day for day in days if day.series_id == report.series_id]
        if name in ("daylight_opening", "closed_in_daylight_h", "midday_closure"):
            days = [day for day in days if day.measure == report.measure]
        if len(days) >= WEEK_NEEDS_DAYS:
            means[f"week_{name}"] = round(fmean(getattr(day, name) for day in days), 3)
    return means


def _light_sum(slots: list[Slot]) -> float | None:
    measured = [slot.light_umol or 0 for slot in slots if slot.light_measured]
    if len(measured) < ENOUGH_FOR_A_SUM * len(slots):
        return None
    return round(fmean(measured) * len(slots) * SLOT.total_seconds() / 1e6, 1)


def _opened_and_closed(seen: list[_Seen], slots: list[Slot]) -> dict[str, str]:
    """When the opening crossed the middle of the day's range. A crossing in a gap has no time."""
    low, high = min(each.opening for each in seen), max(each.opening for each in seen)
    if high - low < LEAST_CLOSURE:
        return {}
    middle = (low + high) / 2
    crossings = [pair for pair in pairwise(seen) if (pair[0].opening < middle) != (pair[1].opening < middle)]
    shut_first, shut_last = seen[0].opening < middle, seen[-1].opening < middle
    found = {}
    if shut_first:
        found["opened_at"] = crossings[0]
    if shut_last:
        found["closed_at"] = crossings[-1]
    if not shut_first and not shut_last and (seen[0].at, seen[-1].at) == (slots[0].at, slots[-1].at):
        found = {"closed_at": crossings[0], "opened_at": crossings[-1]}  # it is open at midnight
    return {name: timestamp(after.at) for name, (before, after) in found.items() if after.at - before.at <= 3 * SLOT}


def _midday_closure(lit: list[_Seen]) -> dict[str, Any]:
    """The deepest fall from an earlier opening that fading light does not explain."""
    falls = (
        (1 - later.opening / earlier.opening, first, last)
        for first, earlier in enumerate(lit)
        if earlier.opening >= CLOSED_BELOW
        for last, later in enumerate(lit[first + 1 :], first + 1)
        if later.light_umol >= SAME_LIGHT * earlier.light_umol
    )
    depth, first, last = max(falls, key=lambda fall: fall[0], default=(None, 0, 0))
    if depth is None:
        return {}
    if depth < LEAST_CLOSURE:
        return {"midday_closure": 0.0}
    still_open = lit[first].opening * (1 - depth / 5)
    began = next(each for each in reversed(lit[first:last]) if each.opening >= still_open)
    return {
        "midday_closure": round(depth, 2),
        "closure_began_at": timestamp(began.at),
        "closure_vpd_kpa": began.vpd_kpa,
    }
