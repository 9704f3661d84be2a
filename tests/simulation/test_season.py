from collections import Counter

import pytest

from agent.advice.values import Offsets
from agent.simulation.controller import Controller
from agent.simulation.greenhouse import Setpoints
from agent.simulation.plant import LEAF_MODELS, Air, Plant
from agent.simulation.season import Scenario, run_season


@pytest.mark.parametrize("model", LEAF_MODELS)
def test_advice_halves_stress_closure_at_no_cost_in_carbon_or_wet_air(model):
    fixed, advised = Counter(), Counter()
    for seed in range(300, 303):
        fixed.update(run_season(Scenario(seed, 14, model, "fixed")).figures())
        advised.update(run_season(Scenario(seed, 14, model, "advice")).figures())
    assert advised["stress_hours"] < fixed["stress_hours"] / 2
    assert advised["carbon_mol_m2"] >= fixed["carbon_mol_m2"]
    assert advised["humid_hours"] <= fixed["humid_hours"] + 0.5


@pytest.mark.parametrize(
    ("fault", "days", "alert"),
    [("dripper", 9, "check_irrigation"), ("dying", 12, "leaf_unresponsive"), ("drying", 21, "decline")],
)
def test_each_fault_raises_its_alert_once(fault, days, alert):
    assert [found.raised for found in run_season(Scenario(301, days, fault=fault)).alerts if found.kind == alert] == [
        True
    ]


def test_an_ageing_leaf_raises_nothing():
    assert run_season(Scenario(301, 30, fault="ageing")).alerts == []


@pytest.mark.parametrize("model", LEAF_MODELS)
def test_dry_air_first_opens_stomata_and_then_closes_them(model):
    plant = Plant(0, model)
    for _ in range(180):
        plant.step(Air(25, 75, 800), 60)
    before, after = plant.open_fraction, []
    for _ in range(120):
        plant.step(Air(25, 35, 800), 60)
        after.append(plant.open_fraction)
    assert after[0] > before > after[-1] + 0.15


def test_the_reference_controller_holds_the_floor_and_forgets_expired_advice():
    own = Setpoints(fog_below_pct=75)
    controller = Controller(own)
    controller.receive(Offsets(-20, -2, 16), 0.4, 180, now=0)
    assert controller.setpoints(Air(28, 60, 900), 179).fog_below_pct == pytest.approx(86.6, abs=0.1)
    assert controller.setpoints(Air(28, 92, 900), 179) == own
    assert controller.setpoints(Air(28, 60, 900), 180) == own
