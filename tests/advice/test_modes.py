import json
import sqlite3
from contextlib import closing
from datetime import timezone
from pathlib import Path
from random import Random

import pytest

from agent.advice.advisor import Advisor
from agent.advice.message import advice_message
from agent.advice.trial import Effect, Trial
from agent.advice.values import DAY, HOUR, NEUTRAL, Climate, Offsets
from agent.config.growing import Growing, Limits
from tests.support.bay import CALM, DARK, DRY, MEMORY, Bay


def sent(bay):
    return advice_message(bay.decision, bay.settings, "bay-1", bay.wall)


def test_observing_shows_advice_says_when_it_is_ready_and_can_be_left_at_once():
    bay = Bay(advice=Limits()).settled()
    bay.run(1.5, DRY, 45)
    assert (sent(bay).offsets, sent(bay).cause) == (NEUTRAL, "observing")
    assert "humidity +16 points" in sent(bay).reason
    bay.advisor.set_mode("advise", bay.now)
    bay.run(1 / 12, DRY, 45)
    assert sent(bay).offsets == Offsets(0, -1, 8)
    assert [(alert.kind, alert.raised) for alert in bay.alerts] == [("ready_to_advise", n == 0) for n in range(2)]


@pytest.mark.parametrize(
    ("hour", "climate", "expected"),
    [
        (10, CALM, Offsets(-5, -0.5, 4)),
        (10, Climate(20, 85, 800), NEUTRAL),
        (3, Climate(23, 50, 0), Offsets(-5, -0.5, 0)),
        (10, Climate(), Offsets(-5, 0, 0)),
    ],
    ids=["by day", "under the floor", "at night", "no sensors"],
)
def test_a_test_sends_what_the_bounds_allow_for_five_minutes_with_no_trust(hour, climate, expected):
    bay = Bay(trusted=False, hour=hour, advice=Limits())
    bay.run(1 / 12, climate)
    bay.advisor.ask_for_test(bay.now)
    bay.decision, _ = bay.advisor.decide(climate, bay.now)
    assert (sent(bay).offsets, sent(bay).cause) == (expected, "test")
    bay.run(1 / 12, climate)
    assert sent(bay).offsets == NEUTRAL and sent(bay).cause != "test"


def test_a_second_test_waits_for_the_dwell_and_says_so():
    bay = Bay().settled()
    for _ in range(2):
        bay.advisor.ask_for_test(bay.now)
        decision, _ = bay.advisor.decide(CALM, bay.now)
        bay.run(1 / 12, CALM)
    assert decision.offsets == NEUTRAL and "try again later" in decision.text


def test_a_trial_advises_on_one_day_of_each_pair_through_restarts_and_finds_the_effect():
    bay, advised = Bay(hour=2, advice=Limits(mode="trial")), []
    bay.run(1, DARK, 10)
    bay.sleep()
    for day in range(12):
        bay.settled().run(1, DRY, 45)
        advised.append(bool(sent(bay).offsets))
        assert advised[-1] or sent(bay).cause == "control_day"
        bay.run(3 + day % 3 / 3, DRY, 70 if advised[-1] else 45)
        bay.sleep()
        bay.restart()
        assert day >= 9 or bay.advisor.memory.modes.trial.report()["verdict"] == "too_early"
    assert all(first != second for first, second in zip(advised[::2], advised[1::2], strict=True))
    report = bay.advisor.memory.modes.trial.report()
    assert (report["verdict"], report["pairs"]) == ("helps", 6)
    assert report["measures"]["closure_hours"]["low"] < -3.2 < report["measures"]["closure_hours"]["high"] < 0


def test_chance_decides_the_order_in_each_pair():
    firsts = [Trial(seed).is_advised(day) for seed in range(20) for day in range(0, 20, 2)]
    assert 80 < sum(firsts) < 120


@pytest.mark.parametrize(("away_days", "kept"), [(1, True), (8, False)])
def test_a_trial_that_was_left_goes_on_within_a_week(away_days, kept):
    bay = Bay(advice=Limits(mode="trial")).settled()
    trial = bay.advisor.memory.modes.trial
    bay.advisor.set_mode("observe", bay.now)
    bay.wall += away_days * DAY
    bay.advisor.set_mode("trial", bay.now)
    assert (bay.advisor.memory.modes.trial is trial) == kept


def test_a_day_that_was_hardly_seen_is_run_again():
    trial = Trial(0)
    trial.end_day()
    trial.today.add(0.9, False, CALM, 4 * HOUR)
    trial.today.add(None, False, CALM, 8 * HOUR)
    trial.end_day()
    assert trial.days == []


@pytest.mark.parametrize("pairs", [4, 15])
def test_the_interval_holds_the_truth_in_95_of_100_trials(pairs):
    random = Random(0)
    trials = [Effect.of([random.gauss(2, 1) for _ in range(pairs)], [0] * pairs).interval() for _ in range(1500)]
    assert sum(low < 2 < high for low, high in trials) / len(trials) == pytest.approx(0.95, abs=0.015)


def test_the_state_that_the_first_release_saved_loads_with_its_trust_and_baseline():
    path = Path(__file__).parents[1] / "storage/released/0001/data/history.db"
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as connection:
        saved = json.loads(connection.execute("SELECT value FROM state WHERE key = 'advisor'").fetchone()[0])
    camera = saved["cameras"]["leaf-1"]
    camera["trust"] |= {"light_until": saved["age"] + DAY, "points": [[saved["age"], 0.8, 0.7, 0.7, 0.4, 9]]}
    camera["baseline"]["normals"] = {"3": {"ratio": 0.8, "learned": saved["age"], "settled": True}}
    saved["trial"] = {"before": vars(DRY), "opening_before": 0.5, "began": 0, "last_good": 0, "applied": False}
    advisor = Advisor(Growing(), {"leaf-1": "simulated"}, 600, timezone.utc, MEMORY.validate_python(saved))
    assert advisor.standing()["leaf-1"].items() >= {"trusted": True, "baseline": 0.8}.items()
    assert advisor.memory.modes.trial is None
