"""A sensor or a clock that fails may take advice away, and never adds any."""

from dataclasses import replace

import pytest

from agent.advice.values import HOUR, NEUTRAL, Climate
from agent.config.growing import House, Sensors
from tests.support.bay import CALM, DRY, Bay

EVERY_SENSOR = Sensors.model_validate(
    {name: {"topic": name} for name in ("temperature", "humidity", "co2", "leaf_temperature")}
    | {"light": {"topic": "light", "unit": "umol"}}
)


def outcomes(decisions):
    return {(decision.offsets, decision.reason.value) for decision in decisions}


@pytest.mark.parametrize("lost", ["temperature_c", "humidity_pct", "light_umol", "co2_ppm", "leaf_temperature_c"])
def test_a_lost_sensor_leaves_advice_neutral_and_is_named(lost):
    bay = Bay(climate=EVERY_SENSOR).settled(Climate(23, 70, 800, 420, 23))
    hot_air_cool_leaf = Climate(34, 60, 500, 420, 29)
    assert outcomes(bay.run(1, hot_air_cool_leaf)) == {(NEUTRAL, "comfortable")}
    assert outcomes(bay.run(2, replace(hot_air_cool_leaf, **{lost: None}))) == {(NEUTRAL, "no_climate")}
    assert lost.rpartition("_")[0] in bay.alerts[0].message


def test_a_light_sensor_frozen_at_daylight_gives_no_advice_after_sunset():
    bay, frozen = Bay(hour=15).settled(), Climate(35, 60, 1200)
    assert bay.run(1, frozen)[-1].offsets
    bay.run(1, frozen)
    assert outcomes(bay.run(7, frozen, 10)) == {(NEUTRAL, "night")}
    assert "reads day while the sun is down" in bay.alerts[0].message


def test_lamps_that_stop_reporting_are_not_taken_to_be_on():
    house = House(lighting="lamps", photoperiod="06:00-22:00")
    sensors = Sensors.model_validate({name: {"topic": name} for name in ("temperature", "humidity", "lamps")})
    bay = Bay(house=house, climate=sensors).settled(Climate(23, 70, lamps_on=True))
    assert outcomes(bay.run(3, Climate(35, 45), 10)) == {(NEUTRAL, "no_daylight")}
    assert bay.news() == []


def test_without_a_light_sensor_a_date_that_cannot_be_believed_stops_advice():
    bay = Bay("air").settled(replace(CALM, light_umol=None))
    assert bay.run(1.5, replace(DRY, light_umol=None), 45)[-1].offsets
    bay.dated = False
    assert outcomes(bay.run(3, replace(DRY, light_umol=None), 45)) == {(NEUTRAL, "clock_untrusted")}


def test_a_clock_that_wakes_hours_behind_does_not_humidify_the_night():
    bay = Bay("air").settled(replace(CALM, light_umol=None))
    bay.wall += HOUR
    bay.restart()
    decisions = bay.run(3, replace(DRY, light_umol=None), 10)
    assert not any(decision.offsets for decision in decisions)
    assert decisions[-1].reason == "unopened"
