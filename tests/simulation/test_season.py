from itertools import groupby
from statistics import fmean

import pytest

from agent.advice.values import Offsets
from agent.simulation.cameras import Installation, Microscope
from agent.simulation.controller import Controller
from agent.simulation.greenhouse import Setpoints
from agent.simulation.plant import LEAF_MODELS, Air, Plant
from agent.simulation.season import Scenario, run_season
from agent.simulation.yardstick import at_water, same_water


@pytest.mark.parametrize("model", LEAF_MODELS)
def test_once_it_is_trusted_advice_halves_the_stress_of_a_house_that_fogs_only_below_50(model):
    def after_three_days(control):
        so_far = [run_season(Scenario(seed, 8, model, control)).stress_hours_so_far() for seed in (300, 301)]
        return sum(hours[-1] - hours[3 * 288] for hours in so_far)

    assert after_three_days("advice") < after_three_days("fixed_rh") / 2


def test_the_yardstick_uses_the_same_water_and_is_the_better_kind_of_setpoint():
    plants = [Scenario(300, 3)]
    target = run_season(Scenario(300, 3, control="fixed_rh", setpoint=60)).figures()
    assert at_water(plants, "fixed_rh", target["fog_litres_m2"])[1:] == (60, pytest.approx(target))
    best = same_water(plants, target["fog_litres_m2"])
    assert best.figures["fog_litres_m2"] == pytest.approx(target["fog_litres_m2"])
    by_vpd = at_water(plants, "fixed_vpd", target["fog_litres_m2"])
    assert best.figures["stress_hours"] == pytest.approx(min(target["stress_hours"], by_vpd.figures["stress_hours"]))


@pytest.mark.parametrize(
    ("fault", "leaf_days", "by_day", "alert"),
    [("dripper", 7, 7, "check_irrigation"), ("dying", 30, 12, "leaf_unresponsive"), ("drying", 3, 16, "decline")],
)
def test_each_fault_raises_its_alert_once(fault, leaf_days, by_day, alert):
    season = run_season(Scenario(301, by_day, fault=fault, camera=Installation(leaf_days=leaf_days)))
    assert [found.raised for found in season.alerts if found.kind == alert] == [True]


def test_an_ageing_leaf_raises_nothing():
    assert run_season(Scenario(301, 30, fault="ageing", camera=Installation(refused=0))).warnings == []


def test_the_camera_refuses_its_share_of_frames_singly_and_in_runs_and_sees_glare():
    microscope = Microscope(1)
    samples = [microscope.sample(0.8, Air(25, 60, 1200), 600) for _ in range(5000)]
    runs = [len(list(run)) for ok, run in groupby(sample.ok for sample in samples) if not ok]
    assert sum(runs) / len(samples) == pytest.approx(0.15, abs=0.025)
    assert min(runs) == 1 and max(runs) > 6
    assert len({sample.series_id for sample in samples}) == 5
    assert fmean(sample.sharpness for sample in samples if sample.ok) < 95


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
