"""Steering by what was learnt of the crop."""

from dataclasses import replace
from math import log

import pytest

from agent.advice.values import NEUTRAL, Climate, saturation_kpa
from tests.support.bay import CALM, Bay


def air(vpd_kpa):
    return Climate(27, 100 * (1 - vpd_kpa / saturation_kpa(27)), 800)


def live_a_day(bay, limit_kpa, **sample):
    """In a house that follows advice and fogs below 45%, which is 1.96 kPa. Returns the decisions of the dry hours."""
    bay.run(3, CALM, 90, **sample)
    decisions = []
    for step in range(48):
        humidity = max(70 - 2 * step, 45 + bay.decision.sent.humidity_pct)
        climate = replace(air(1), humidity_pct=humidity)
        share = min(1, max(0.05, 0.66 - 0.62 * log(climate.vpd_kpa / limit_kpa)))
        decisions += bay.run(1 / 6, climate, 90 * share, **sample)
    bay.sleep(**sample)
    return decisions


@pytest.fixture
def bay():
    bay = Bay()
    bay.widest_px = 8
    return bay


@pytest.mark.parametrize(("limit", "offset"), [(1.6, 14), (1.9, 6)])
def test_the_crops_own_limit_is_learnt_from_its_pores_and_held_with_few_changes(bay, limit, offset):
    live_a_day(bay, limit)
    decisions = live_a_day(bay, limit)
    assert decisions[-1].limit_kpa == pytest.approx(limit, rel=0.05)
    assert decisions[-1].limit_g_m3 == pytest.approx(7.2 * decisions[-1].limit_kpa, rel=0.01)
    assert decisions[70].offsets.humidity_pct == pytest.approx(offset, abs=2)
    assert len({decision.offsets for decision in decisions}) <= 4
    assert min(min(decision.evidence["opening"]) for decision in decisions[48:]) > 0.66


def test_help_is_given_up_as_the_crop_hardens(bay):
    assert any(decision.offsets for decision in live_a_day(bay, 1.6))
    for _ in range(2):
        live_a_day(bay, 3)
    assert {decision.offsets for decision in live_a_day(bay, 3)} == {NEUTRAL}


def test_the_limit_steers_while_a_new_leaf_has_no_opening_yet(bay):
    live_a_day(bay, 1.6)
    decisions = live_a_day(bay, 1.6, series_id="new", relative_opening=None)
    assert decisions[70].offsets.humidity_pct == pytest.approx(14, abs=2)


def test_a_leaf_mounted_half_shut_teaches_nothing_though_it_reads_wide_open(bay):
    limit = live_a_day(bay, 1.6)[-1].limit_kpa
    bay.run(1.5, air(1.9), None)
    assert bay.run(4, air(1.9), 100, series_id="new")[-1].limit_kpa == limit


@pytest.mark.parametrize("relative_opening", [1.0, None])
@pytest.mark.parametrize(("open_pct", "news"), [(35, [("check_irrigation", True)]), (85, [])])
def test_a_leaf_mounted_half_shut_is_judged_by_its_open_ratio_once_it_has_settled(
    bay, relative_opening, open_pct, news
):
    for _ in range(2):
        live_a_day(bay, 1.9)
    bay.run(3, CALM, 90)
    bay.run(1, air(1.4), 80)
    bay.widest_px, leaf = None, {"series_id": "new", "width_px": 3, "relative_opening": relative_opening}
    bay.run(1, air(1.4), 5, **leaf)
    assert bay.news() == []
    bay.run(2, air(1.4), open_pct, **leaf)
    assert bay.news() == news


def test_a_new_leaf_that_never_opens_gets_relief_in_brighter_light_than_was_ever_calm(bay):
    bay.run(3, replace(CALM, light_umol=300), 90)
    bay.widest_px = None
    assert bay.run(2.5, air(1.9), 5, series_id="new", width_px=0.2)[-1].offsets.humidity_pct > 0


def test_pores_that_open_wider_than_ever_do_not_make_their_earlier_width_look_closed(bay):
    bay.run(3, CALM, 95)
    bay.widest_px = 14
    assert bay.run(1, air(1.2), 95 * 8 / 14)[-1].evidence["opening"] == [1, 1, 1]


def test_closure_in_air_that_the_crop_used_to_stand_is_told_even_on_a_new_leaf(bay):
    for _ in range(2):
        live_a_day(bay, 1.9)
    assert bay.news() == []
    live_a_day(bay, 1.1, series_id="new")
    assert ("check_irrigation", True) in bay.news()
    assert "in such air before" in bay.alerts[0].message
    for _ in range(2):
        live_a_day(bay, 1.1, series_id="new")
    assert ("check_irrigation", False) not in bay.news()
    for _ in range(3):
        live_a_day(bay, 1.9, series_id="new")
    assert {("check_irrigation", False), ("decline", False)} <= set(bay.news())
