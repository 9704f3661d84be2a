import pytest

from agent.advice.setup import setup_problems
from agent.advice.values import DAY
from agent.config.growing import Growing, House
from agent.simulation.cameras import Installation
from agent.simulation.season import Scenario, run_season, settings_for
from tests.support.bay import CALM, Bay


@pytest.mark.parametrize("fitted", ["all", "none"])
@pytest.mark.parametrize("model", ["medlyn", "jarvis"])
def test_a_working_reader_is_trusted_within_three_days(model, fitted):
    assert run_season(Scenario(200, 3, model, fitted=fitted)).trusted_on_day > 1


@pytest.mark.parametrize("reader", ["noise", "constant", "brightness", "fog", "tint"])
@pytest.mark.parametrize("fitted", ["all", "air"])
def test_a_fooled_reader_is_never_trusted_and_an_alert_says_so(reader, fitted):
    season = run_season(Scenario(201, 6, camera=Installation(reader), fitted=fitted))
    assert season.trusted_on_day is None
    assert not any(step.offsets for step in season.steps)
    assert {alert.kind for alert in season.alerts} == {"cannot_earn_trust"}


def test_a_foggy_night_of_a_leaf_whose_evening_has_left_the_window_earns_no_trust():
    assert run_season(Scenario(104, 14, camera=Installation("fog"))).trusted_on_day is None


def test_trust_from_the_light_lapses_when_the_leaf_stops_following_it():
    assert "trust_lost" in [alert.kind for alert in run_season(Scenario(202, 16, fault="dying")).warnings]


def test_trust_from_labels_lapses_even_while_switched_off():
    bay = Bay().settled()
    bay.wall += 31 * DAY
    bay.restart()
    assert bay.run(0.5, CALM)[-1].reason == "untrusted"
    assert ("trust_lost", True) in bay.news()


def test_trust_lapses_when_a_time_server_shows_after_the_start_how_long_the_device_was_off():
    bay = Bay().settled()
    bay.restart()
    assert bay.run(0.5, CALM)[-1].reason == "comfortable"  # it woke at the time at which it had stopped
    bay.wall += 182 * DAY
    assert bay.run(1 / 12, CALM)[-1].reason == "untrusted"


@pytest.mark.parametrize(("undated_hours", "reason"), [(0.5, "comfortable"), (2, "untrusted")])
def test_trust_waits_an_hour_for_the_date_and_then_lapses(undated_hours, reason):
    bay = Bay().settled()
    bay.restart()
    bay.dated = False
    assert bay.run(undated_hours, CALM)[0].reason == "clock_untrusted"
    bay.dated = True
    assert bay.run(0.5, CALM)[-1].reason == reason


def test_another_microscope_must_earn_its_own_trust():
    bay = Bay().settled()
    bay.source = "/dev/video2"
    bay.restart()
    assert bay.run(0.5, CALM)[-1].reason == "untrusted"


def test_progress_towards_trust_comes_with_a_likely_date():
    bay = Bay(trusted=False)
    bay.run(12, CALM)
    standing = bay.advisor.standing()["leaf"]
    assert (standing["progress"], standing["likely_at"]) == (0.25, "2026-06-03T06:00:00.000Z")
    hopeless = Bay("none", trusted=False, house=House()).settled()
    assert hopeless.advisor.standing()["leaf"]["likely_at"] is None


def test_a_late_reading_by_the_old_model_does_not_undo_the_new_ones_check():
    bay = Bay(trusted=False)
    bay.advisor.check_labels("leaf", "taught", True, bay.now)
    assert bay.run(1 / 6, CALM)[-1].reason == "untrusted"
    assert bay.run(3, CALM, model="taught")[-1].reason == "comfortable"


def test_a_failed_check_against_labels_ends_trust():
    bay = Bay().settled()
    bay.advisor.check_labels("leaf", "model", False, bay.now)
    assert "disagrees with your labels" in bay.run(1 / 12, CALM)[-1].text


@pytest.mark.parametrize(
    ("settings", "gap", "words"),
    [
        (Growing(), 600, "Day cannot be told from night"),
        (Growing(house=House(lighting="lamps")), 600, "lamps' hours are unknown"),
        (Growing(house=House(lighting="lamps", photoperiod="1:00-23:30")), 600, "night is under three hours"),
        (settings_for("none"), 3600, "60 minutes apart"),
    ],
)
def test_hopeless_set_ups_are_named(settings, gap, words):
    (problem,) = setup_problems(settings, gap)
    assert words in problem


def test_a_hopeless_set_up_raises_an_alert_at_once():
    bay = Bay("none", trusted=False, house=House())
    bay.run(1 / 12, CALM)
    assert "set latitude and longitude" in bay.alerts[0].message
