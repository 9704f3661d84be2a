from dataclasses import replace

import pytest

from agent.advice.values import NEUTRAL, Climate, Offsets
from agent.config.growing import Crop, House
from tests.support.bay import CALM, DARK, DRY, RELIEVED, Bay

LIT = House(lighting="sun_and_lamps", latitude=41.0, longitude=0.0, photoperiod="05:00-21:00")


def distinct(decisions):
    return list(dict.fromkeys(decision.offsets for decision in decisions))


def advising(**options):
    bay = Bay(**options).settled()
    bay.run(1.5, DRY, 45)
    assert bay.decision.offsets
    return bay


def test_closure_in_dry_air_is_relieved_in_steps_and_released_in_steps():
    bay = Bay().settled()
    assert distinct(bay.run(1.5, DRY, 45)) == [NEUTRAL, Offsets(0, -1, 8), Offsets(0, -2, 16)]
    assert bay.decision.reason == "dry_air"
    assert distinct(bay.run(2, Climate(26, 70, 800)))[-1] == NEUTRAL
    assert bay.decision.reason == "comfortable"


def test_open_stomata_in_dry_air_get_nothing():
    assert distinct(Bay().settled().run(3, DRY)) == [NEUTRAL]


def test_one_closed_reading_is_not_enough():
    bay = Bay().settled()
    assert distinct(bay.run(1 / 6, DRY, 20) + bay.run(1, DRY)) == [NEUTRAL]


def test_heat_is_cooled_and_shaded_even_with_open_stomata():
    assert Bay().settled().run(1, Climate(35, 60, 1500))[-1].offsets == Offsets(-20, -2, 0)


def test_heat_in_wet_air_is_not_cooled_into_condensation():
    offsets = Bay().settled().run(1, Climate(33, 89, 1500))[-1].offsets
    assert offsets == Offsets(light_pct=-20)


@pytest.mark.parametrize(
    ("climate", "opened", "sample", "reason"),
    [
        (replace(DRY, humidity_pct=None), 45, {}, "no_climate"),
        (replace(DRY, light_umol=None), 45, {}, "no_climate"),
        (DRY, 45, {"model": "other"}, "untrusted"),
        (DARK, 45, {}, "night"),
    ],
)
def test_doubt_withdraws_advice_at_once(climate, opened, sample, reason):
    last = advising().run(1 / 6, climate, opened, **sample)[-1]
    assert (last.offsets, last.reason) == (NEUTRAL, reason)


def test_a_silent_camera_withdraws_advice():
    assert advising().run(2.25, DRY, None)[-1].reason == "no_reading"


@pytest.mark.parametrize("refusal", [{"ok": False}, {"unreadable": 80}])
def test_refused_frames_change_nothing_until_two_hours_have_passed(refusal):
    bay = advising()
    before = bay.decision.offsets
    assert distinct(bay.run(1.75, DRY, 45, **refusal)) == [before]
    last = bay.run(0.5, DRY, 45, **refusal)[-1]
    assert (last.offsets, last.reason) == (NEUTRAL, "no_reading")


def test_an_untrusted_camera_is_told_why():
    last = Bay(trusted=False).settled().run(2, DRY, 45)[-1]
    assert last.offsets == NEUTRAL
    assert "leaf: it has not yet seen two days" in last.text


def test_after_a_restart_advice_resumes_with_no_relearning():
    bay = advising()
    bay.restart()
    assert distinct(bay.run(0.75, DRY, 45)) == [NEUTRAL, Offsets(0, -1, 8)]


def test_pause_withdraws_advice_until_resume():
    bay = advising()
    bay.advisor.paused = {"leaf"}
    assert {decision.reason.value for decision in bay.run(1, DRY, 45)} == {"paused"}
    bay.advisor.paused = set()
    assert bay.run(1 / 6, DRY, 45)[-1].offsets


def test_humidifying_stops_two_hours_before_dusk():
    bay = Bay(hour=11).settled()
    assert bay.run(3, DRY, 65)[-1].offsets.humidity_pct == 16  # 17:00; the sun sets at 19:20
    assert bay.run(0.5, DRY, 65)[-1].offsets.humidity_pct == 0


def test_with_only_a_light_sensor_humidifying_waits_until_one_dusk_has_been_seen():
    bay = Bay(house=House()).settled()
    assert distinct(bay.run(9, DRY, 65)) == [NEUTRAL]
    bay.sleep()
    assert bay.settled().run(2, DRY, 65)[-1].offsets.humidity_pct == 16


@pytest.mark.parametrize(("climate", "reason"), [(DRY, "not_applied"), (RELIEVED, "did_not_help")])
def test_useless_advice_is_withdrawn_and_says_whether_the_climate_moved(climate, reason):
    bay = Bay().settled()
    bay.run(2 / 3, DRY, 10)
    last = bay.run(2.75, climate, 10)[-1]
    assert (last.offsets, last.reason) == (NEUTRAL, reason)
    assert bay.news() == ([("check_irrigation", True)] if reason == "did_not_help" else [])


def test_closure_under_high_co2_is_not_stress():
    bay = Bay().settled()
    assert bay.run(0.5, replace(CALM, co2_ppm=1200), 30)[-1].reason == "high_co2"
    assert not bay.alerts


@pytest.mark.parametrize(
    ("house", "expected"), [(LIT, Offsets(light_pct=10)), (House(latitude=41.0, longitude=0.0), NEUTRAL)]
)
def test_more_light_needs_lamps(house, expected):
    assert Bay(house=house).settled().run(1.5, replace(CALM, light_umol=50), 20)[-1].offsets == expected


def test_without_sensors_closure_gives_shade_and_an_alert_and_nothing_else():
    bay = Bay("none", house=LIT)
    bay.run(5, Climate())
    assert distinct(bay.run(2, Climate(), 30)) == [NEUTRAL, Offsets(light_pct=-10), Offsets(light_pct=-20)]
    assert bay.news() == [("daytime_closure", True)]


def test_a_cam_crop_gets_no_advice():
    assert {d.reason.value for d in Bay(crop=Crop(cam=True)).settled().run(2, DRY, 5)} == {"cam_crop"}


def test_cameras_are_pooled():
    bay = Bay(cameras=("base", "middle", "tip")).settled()
    assert distinct(bay.run(1, DRY, {"base": 65, "middle": 85, "tip": 85})) == [NEUTRAL]
    assert bay.run(1, DRY, {"base": 50, "middle": 50, "tip": None})[-1].offsets
    assert bay.run(2.25, DRY, {"base": 50, "middle": None, "tip": None})[-1].reason == "no_reading"


def test_a_heatwave_at_installation_does_not_become_normal():
    bay = Bay()
    assert bay.run(12, DRY, 40)[-1].reason == "learning"
    bay.sleep()
    assert bay.settled().run(1, DRY, 40)[-1].offsets


def test_a_slow_drought_does_not_become_normal_and_a_new_leaf_starts_afresh():
    bay = Bay()
    for day in range(14):
        bay.run(12, CALM, 85 - 3 * day)
        bay.sleep()
    assert bay.advisor.memory.cameras["leaf"].baseline.expected(3) > 0.72
    assert ("decline", True) in bay.news()
    bay.run(3, CALM, 60, series_id="new")
    assert ("decline", False) in bay.news()
    assert bay.run(1, DRY, 30, series_id="new")[-1].offsets


def test_two_hours_of_daylight_without_a_reading_raise_one_alert_despite_lucky_frames():
    bay = Bay().settled()
    bay.run(1.75, CALM, ok=False)
    assert not bay.alerts
    for _ in range(2):
        bay.run(2.5, CALM, ok=False)
        bay.run(1 / 6, CALM)
    assert bay.news() == [("no_reading", True)]
    bay.run(0.5, CALM)
    assert bay.news()[1:] == [("no_reading", False)]


def refuse_every_sixth_frame(bay, hours):
    for _ in range(hours):
        bay.run(1 / 6, CALM, ok=False)
        bay.run(5 / 6, CALM)


def test_a_camera_that_refuses_frames_now_and_then_gets_six_hours_but_advice_does_not():
    bay = Bay()
    refuse_every_sixth_frame(bay, 3)
    assert bay.run(5.5, CALM, ok=False)[-1].reason == "no_reading"
    assert not bay.alerts
    bay.run(1, CALM, ok=False)
    assert bay.news() == [("no_reading", True)]


def test_a_lucky_frame_every_few_hours_does_not_hide_a_failing_camera():
    bay = Bay()
    refuse_every_sixth_frame(bay, 3)
    for _ in range(2):
        bay.run(4, CALM, ok=False)
        bay.run(1 / 6, CALM)
    assert bay.news() == [("no_reading", True)]


def test_a_night_without_readings_raises_nothing():
    bay = Bay()
    bay.run(12, CALM)
    bay.sleep(ok=False)
    assert not bay.alerts


def test_a_sensor_that_comes_and_goes_raises_one_alert():
    bay = Bay().settled()
    for _ in range(3):
        bay.run(1.25, replace(CALM, humidity_pct=None))
        bay.run(0.25, CALM)
    bay.run(1, CALM)
    assert bay.news() == [("no_climate", True), ("no_climate", False)]


def test_a_device_switched_off_overnight_still_waits_out_the_dawn():
    bay = Bay().settled()
    bay.wall += 20 * 3600
    bay.restart()
    assert bay.run(0.75, DRY, 30)[-1].reason == "dawn"


def test_a_twin_makes_advice_neutral_until_it_has_been_silent_a_while():
    bay = advising()
    bay.advisor.heard_duplicate(bay.now)
    assert bay.run(1 / 6, DRY, 45)[-1].reason == "duplicate_device"
    assert bay.run(1, DRY, 45)[-1].offsets
    assert bay.news() == [("duplicate_device", True), ("duplicate_device", False)]
