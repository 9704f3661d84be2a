"""No sequence of readings, failing sensors, commands, restarts or wrong clocks breaks a bound."""

from datetime import datetime, timedelta, timezone
from itertools import pairwise

from astral import Observer
from astral.sun import elevation
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agent.advice.message import advice_message
from agent.advice.reasons import Reason
from agent.advice.values import DAY, HOUR, NEUTRAL, Climate, Moment, saturation_kpa
from agent.config.growing import House, Limits
from agent.core.command import MODES
from tests.support.bay import CALM, DRY, Bay

LIT = House(lighting="sun_and_lamps", latitude=41.0, longitude=0.0, photoperiod="06:00-18:00")
HOT = Climate(36, 30, 1600)
IN_2023 = datetime(2023, 3, 1, 12, tzinfo=timezone.utc).timestamp()
LIMITS = Limits(mode="advise", max_per_day=timedelta(hours=3))


def perhaps(low, high):
    return st.one_of(*[st.floats(low, high)] * 4, st.none())


climates = st.one_of(
    st.sampled_from([DRY, CALM, HOT, Climate(34, 88, 1500), Climate(23, 70, 40), Climate()]),
    st.builds(Climate, perhaps(15, 45), perhaps(3, 100), perhaps(0, 2000), perhaps(300, 1500), perhaps(15, 45)),
)
events = st.sampled_from(
    ["", "", "", "restart", "crash", "pause", "bad frames", "reboot to 2023", "test", *MODES]
) | st.sampled_from([-1.7e9, -DAY, -3 * HOUR, 3 * HOUR, DAY])
spells = st.lists(
    st.tuples(climates, st.sampled_from([5, 30, 65, 85]), st.integers(1, 24), events), min_size=4, max_size=20
)


def levers(offsets):
    return offsets.light_pct, offsets.temperature_c, offsets.humidity_pct


def may_be_light(wall, sun_above=-5):
    moment = datetime.fromtimestamp(wall, timezone.utc)
    return elevation(Observer(41, 0), moment) > sun_above or 6 <= moment.hour < 18


def live(fitted, script):
    """Each decision, five minutes apart, with the wall clock and climate behind it."""
    bay, log = Bay(fitted, house=LIT, advice=LIMITS).settled(), []
    for climate, opened, steps, event in script:
        if event == "restart":
            bay.advisor.withdraw(Reason.SHUTDOWN, Moment(bay.wall + 300, bay.steady + 300, bay.dated))
        if event == "reboot to 2023":
            bay.wall = IN_2023
        if event in ("restart", "crash", "reboot to 2023"):
            bay.restart()
        elif event in MODES:
            bay.advisor.set_mode(event, bay.now._replace(wall=bay.wall + 300, steady=bay.steady + 300))
        elif event == "test":
            bay.advisor.ask_for_test(bay.now._replace(wall=bay.wall + 300, steady=bay.steady + 300))
        elif not isinstance(event, str):
            bay.wall = max(0, bay.wall + event)
        bay.dated = bay.wall > IN_2023 + 365 * DAY
        bay.advisor.paused = {"leaf"} if event == "pause" else set()
        for _ in range(steps):
            (decision,) = bay.run(1 / 12, climate, opened, ok=event != "bad frames")
            assert not (event == "pause" and decision.offsets)
            sent = advice_message(decision, bay.settings, "bay-1", bay.wall).offsets  # raises unless it fits the schema
            if sent and decision.reason != "test":
                assert bay.advisor.memory.modes.mode != "observe"
                assert fitted == "none" or None not in (climate.vpd_kpa, climate.light_umol)
                assert bay.dated or climate.light_umol is not None
                assert not bay.dated or may_be_light(bay.wall)  # whatever the light sensor says
            log.append((bay.wall if bay.dated else None, climate, sent))
    return log


@settings(max_examples=150)
@given(st.sampled_from(["all", "none"]), spells)
@example("all", [(DRY, 65, 24, ""), (DRY, 65, 24, DAY), (DRY, 65, 24, "crash"), (DRY, 65, 24, -3 * HOUR)])
@example("none", [(DRY, 30, 24, ""), (DRY, 30, 24, "reboot to 2023"), (DRY, 30, 24, "")])
@example("all", [(HOT, 85, 24, 3 * HOUR)] * 4)
@example("all", [(DRY, 30, 2, "test"), (DRY, 30, 24, "observe"), (DRY, 30, 2, "advise"), (DRY, 30, 9, "test")])
def test_every_bound_holds(fitted, script):
    log = live(fitted, script)
    for wall, climate, offsets in log:
        light, cooling, humidity = levers(offsets)
        assert -20 <= light <= 10 and -2 <= cooling <= 0 and 0 <= humidity <= 16
        if climate.vpd_kpa is None:
            assert light <= 0 and cooling == humidity == 0
        elif offsets:
            vapour = saturation_kpa(climate.temperature_c) * climate.humidity_pct / 100
            assert saturation_kpa(climate.temperature_c + cooling) * (1 - humidity / 100) - vapour >= 0.4 - 1e-9
        if light > 0:
            assert climate.light_umol < 130
        if humidity and wall:
            assert may_be_light(wall + 2 * HOUR, sun_above=0)

    since_change = DAY
    for before, after in pairwise([NEUTRAL] + [offsets for *_, offsets in log]):
        since_change += 300
        for old, new, step in zip(levers(before), levers(after), (10, 1, 8), strict=True):
            if abs(new) > abs(old) or old * new < 0:
                assert abs(new - old) <= step and since_change >= 1800
        since_change = 0 if after != before else since_change
    active = [bool(offsets) for *_, offsets in log]
    assert max(sum(active[start : start + 288]) for start in range(len(active))) * 300 <= 3 * HOUR


def test_the_daily_allowance_can_be_used_almost_whole():
    log = live("all", [(DRY, 65, 84, "")])
    assert 2.75 * HOUR <= 300 * sum(bool(offsets) for *_, offsets in log) <= 3 * HOUR
