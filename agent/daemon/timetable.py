"""When captures fall due. However the clock steps, at most one is made up for."""

from datetime import datetime, timedelta, timezone, tzinfo
from itertools import pairwise
from typing import Protocol

from agent.config import Schedule
from agent.config.cron import cron_trigger
from agent.core.clock import Clock


class Timetable(Protocol):
    interval_s: float

    def due_in(self) -> float: ...

    def take(self) -> bool:
        """True once for each time that falls due."""


def timetable_for(schedule: Schedule, zone: tzinfo, clock: Clock) -> Timetable:
    return Cron(schedule.cron, zone, clock) if schedule.cron else Interval(schedule.every, clock)


def gaps_s(schedule: Schedule, zone: tzinfo, clock: Clock) -> tuple[float, float]:
    """The shortest and the longest wait between captures in the coming day."""
    if not schedule.cron:
        return schedule.every.total_seconds(), schedule.every.total_seconds()
    cron = Cron(schedule.cron, zone, clock)
    times = [cron.after(clock.now())]
    while times[-1] - times[0] < timedelta(days=1):
        times.append(cron.after(times[-1]))
    gaps = [(later - earlier).total_seconds() for earlier, later in pairwise(times)]
    return min(gaps), max(gaps)


class Interval:
    """On the monotonic clock, starting now."""

    def __init__(self, every: timedelta, clock: Clock) -> None:
        self.interval_s = every.total_seconds()
        self._clock = clock
        self._next: float | None = None

    def due_in(self) -> float:
        return 0.0 if self._next is None else self._next - self._clock.monotonic()

    def take(self) -> bool:
        if (late := -self.due_in()) < 0:
            return False
        self._next = self._clock.monotonic() + self.interval_s - (late if late < self.interval_s / 2 else 0)
        return True


class Cron:
    """When the clocks change, a line for every hour keeps its pace, and any other fires once at each time it names."""

    def __init__(self, line: str, zone: tzinfo, clock: Clock) -> None:
        self._trigger = cron_trigger(line)
        self._every_hour = line.split()[1] == "*"
        self._zone = zone
        self._clock = clock
        self._plan(clock.now())

    def due_in(self) -> float:
        return (self._next - self._clock.now()).total_seconds()

    def take(self) -> bool:
        now = self._clock.now()
        due = now >= self._next
        if due or now < self._planned_at - timedelta(minutes=1):
            self._plan(now)
        return due

    def after(self, moment: datetime) -> datetime:
        candidates = []
        for offset in {(moment + timedelta(days)).astimezone(self._zone).utcoffset() for days in (-1, 0, 1)}:
            shown = self._trigger.get_next_fire_time(None, moment + (offset or timedelta()) + timedelta(microseconds=1))
            first, second = (shown.replace(tzinfo=self._zone, fold=fold).astimezone(timezone.utc) for fold in (0, 1))
            candidates += [first, max(first, second)] if self._every_hour else [first]
        return min(candidate for candidate in candidates if candidate > moment)

    def _plan(self, now: datetime) -> None:
        self._planned_at = now
        self._next = self.after(now)
        coming = [self._next, second := self.after(self._next), self.after(second)]
        self.interval_s = min(later - earlier for earlier, later in pairwise(coming)).total_seconds()
