"""A report in a grower's words."""

from collections.abc import Callable, Iterator
from datetime import tzinfo

from agent.core.clock import parse_timestamp
from agent.core.report import Report

_hours, _percent = "{:.1f} h".format, "{:.0%}".format


def text_of(report: Report, zone: tzinfo) -> str:
    return " ".join(_sentences(report, lambda at: f"{parse_timestamp(at).astimezone(zone):%H:%M}"))


def _sentences(report: Report, clock: Callable[[str], str]) -> Iterator[str]:
    def compared(name: str, shown: Callable[[float], str]) -> str:
        before = getattr(report, f"week_{name}")
        return shown(getattr(report, name)) + ("" if before is None else f" (the week before: {shown(before)})")

    if not report.enough_data:
        yield "There is too little data to describe this day."
    turns = sorted((at, verb) for at, verb in [(report.opened_at, "opened"), (report.closed_at, "closed")] if at)
    if turns:
        yield f"The leaf {' and '.join(f'{verb} at {clock(at)}' for at, verb in turns)}."
    elif report.enough_data:
        yield "The leaf was not seen to open or close."
    if report.daylight_opening is not None:
        opening = compared("daylight_opening", _percent)
        if report.measure == "relative_opening":
            yield f"In daylight, the pores' mean width against their widest was {opening}."
        else:
            yield f"In daylight, the mean share of open stomata was {opening}."
        yield f"The leaf was closed in daylight for {compared('closed_in_daylight_h', _hours)}."
    elif report.enough_data:
        unknown = "Daylight is not known, since that takes the house's place or a light sensor."
        yield unknown if report.daylight_h is None else "The light stayed dim all day."
    if report.closure_began_at:
        air = "" if report.closure_vpd_kpa is None else f", at a VPD of {report.closure_vpd_kpa:.1f} kPa"
        depth = compared("midday_closure", _percent)
        yield f"A midday closure began at {clock(report.closure_began_at)}{air}, and its depth was {depth}."
    elif report.midday_closure is not None:
        yield "There was no midday closure."
    if report.light_sum_mol is not None:
        yield f"The light sum was {compared('light_sum_mol', '{:.1f} mol/m²'.format)}."
    if report.advice_h or report.week_advice_h:
        yield f"Advice asked for a change for {compared('advice_h', _hours)}."
    if report.readings:
        yield f"Of {report.readings} frames, the usable share was {compared('usable_share', _percent)}."
    else:
        yield "No frames were taken."
