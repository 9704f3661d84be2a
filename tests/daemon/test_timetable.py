from datetime import datetime, timedelta, timezone
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from agent.config import Schedule
from agent.daemon.timetable import Cron, timetable_for
from tests.support.rig import NOON

AMSTERDAM = ZoneInfo("Europe/Amsterdam")
EPOCH = datetime(1970, 1, 1, 0, 0, 13, tzinfo=timezone.utc)
TRANSITIONS = [datetime(2027, 3, 26, 12, tzinfo=timezone.utc), datetime(2027, 10, 29, 12, tzinfo=timezone.utc)]


def fires(line, start, count, clock):
    cron, times = Cron(line, AMSTERDAM, clock), [start]
    for _ in range(count):
        times.append(cron.after(times[-1]))
    return times[1:]


@pytest.mark.parametrize("start", TRANSITIONS, ids=["spring", "autumn"])
def test_a_daily_job_runs_once_a_day_through_daylight_saving(start, clock):
    days = [time.astimezone(AMSTERDAM).day for time in fires("30 2 * * *", start, 4, clock)]
    assert days == [(start + timedelta(n)).day for n in (1, 2, 3, 4)]


@pytest.mark.parametrize("start", TRANSITIONS, ids=["spring", "autumn"])
def test_an_all_day_job_keeps_its_pace_through_daylight_saving(start, clock):
    gaps = {later - earlier for earlier, later in pairwise(fires("*/20 * * * *", start, 250, clock))}
    assert gaps == {timedelta(minutes=20)}


def test_cron_is_in_local_time_with_named_weekdays(clock):
    assert fires("0 8 * * sun", NOON, 1, clock) == [datetime(2027, 6, 6, 6, tzinfo=timezone.utc)]


@pytest.mark.parametrize("schedule", [{"every": "1m"}, {"cron": "* * * * *"}], ids=["every", "cron"])
@pytest.mark.parametrize(("before", "after"), [(EPOCH, NOON), (NOON, EPOCH)], ids=["forward", "back"])
def test_a_clock_step_costs_at_most_one_extra_capture_and_no_gap(schedule, before, after, clock):
    clock.step_to(before)
    timetable = timetable_for(Schedule(**schedule), AMSTERDAM, clock)
    timetable.take()
    clock.step_to(after)
    assert sum(timetable.take() for _ in range(10)) <= 1
    assert sum(clock.advance(5) or timetable.take() for _ in range(121)) == 10


def test_an_interval_does_not_make_up_for_a_stall(clock):
    timetable = timetable_for(Schedule(every="1m"), AMSTERDAM, clock)
    assert timetable.take()
    clock.advance(3600)
    assert [timetable.take(), timetable.take()] == [True, False]


@pytest.mark.parametrize(
    ("weekdays", "days"), [("sun-thu", "60123"), ("FRI-MON,wed", "45602"), ("sun-sat", "0123456"), ("tue-tue", "1")]
)
def test_a_range_of_weekdays_may_run_over_the_weekend(clock, weekdays, days):
    cron, times = Cron(f"0 6 * * {weekdays}", timezone.utc, clock), [clock.now()]
    for _ in range(7):
        times.append(cron.after(times[-1]))
    assert {str(time.weekday()) for time in times[1:]} == set(days)
