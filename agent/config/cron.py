"""Cron lines, limited to those that mean the same to cron and to APScheduler."""

import re
from datetime import datetime, timezone
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apscheduler.triggers.cron import CronTrigger

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def cron_trigger(line: str) -> "CronTrigger":
    """A trigger over what a wall clock shows: it runs in UTC, so that it knows no daylight saving."""
    from apscheduler.triggers.cron import CronTrigger

    fields = line.split()
    if len(fields) != 5:
        raise ValueError("needs five fields: minute, hour, day, month, weekday")
    if re.search(r"\d", fields[4]):
        raise ValueError('write weekdays as names, like "mon-fri": programs disagree on their numbers')
    if fields[2] != "*" and fields[4] != "*":
        raise ValueError("give a day of the month or a weekday, not both")
    trigger = CronTrigger.from_crontab(" ".join([*fields[:4], _spelled_out(fields[4])]), timezone.utc)
    trigger.end_date = datetime(2200, 1, 1, tzinfo=timezone.utc)  # bounds the search for 30 February
    if trigger.get_next_fire_time(None, datetime(2190, 1, 1, tzinfo=timezone.utc)) is None:
        raise ValueError("names a date that never comes")
    return trigger


def _spelled_out(weekdays: str) -> str:
    """Cron's week begins on Sunday and APScheduler's on Monday, so a range runs forward from whichever day it names."""

    def days(span: re.Match) -> str:
        first = _DAYS.index(span[1])
        return ",".join((2 * _DAYS)[first : (2 * _DAYS).index(span[2], first) + 1])

    return re.sub(r"\b({0})-({0})\b".format("|".join(_DAYS)), days, weekdays.lower())
