import pytest

from agent.advice.setup import setup_problems
from agent.advice.values import DAY
from agent.config.growing import Growing, House
from agent.simulation.season import Scenario, run_season, settings_for
from tests.support.bay import CALM, Bay


@pytest.mark.parametrize("fitted", ["all", "none"])
@pytest.mark.parametrize("model", ["medlyn", "jarvis"])
def test_a_working_reader_is_trusted_within_three_days(model, fitted):
    assert run_season(Scenario(200, 3, model, fitted=fitted)).trusted_on_day > 1


@pytest.mark.parametrize("reader", ["noise", "constant", "brightness", "fog", "tint"])
def test_a_fooled_reader_is_never_trusted_and_an_alert_says_so(reader):
    season = run_season(Scenario(201, 8, reader=reader))
    assert season.trusted_on_day is None
    assert not any(step.offsets for step in season.steps)
    assert [alert.kind for alert in season.alerts] == ["cannot_earn_trust"]


def test_trust_from_the_light_lapses_when_the_leaf_stops_following_it():
    kinds = [alert.kind for alert in run_season(Scenario(202, 16, fault="dying")).alerts if alert.raised]
    assert kinds[-1] == "trust_lost"


def test_trust_from_labels_lapses_even_while_switched_off():
    bay = Bay().settled()
    bay.wall += 31 * DAY
    bay.restart()
    assert bay.run(0.5, CALM)[-1].reason == "untrusted"
    assert ("trust_lost", True) in bay.news()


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
