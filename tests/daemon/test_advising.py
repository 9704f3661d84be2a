import json
from datetime import datetime, timezone

import pytest

from agent.daemon import advising
from agent.storage.database import HistoryError
from tests.support import eventually
from tests.support.rig import Rig

SENSOR = {"topic": "house/air", "max_age": "1d"}
HOUSE = {
    "climate": {"temperature": SENSOR, "humidity": SENSOR},
    "schedule": {"every": "20m"},
    "advice": {"mode": "advise"},
}


def on_loop(rig, job):
    return rig.daemon.loop.submit(job).result(30)


def set_air(rig, listener, temperature, humidity):
    listener.send("/house/air", {"temperature": temperature, "humidity": humidity})
    eventually(lambda: on_loop(rig, lambda: rig.daemon.sensors.climate.temperature_c) == temperature)


def start(rig, **settings):
    rig.start(**HOUSE | settings)
    eventually(lambda: rig.daemon.link.connected)
    rig.settle()


def heat_wave(rig, listener, **settings):
    """Calm until the baseline is learned, then too hot."""
    start(rig, camera={"source": "simulated"}, **settings)
    model = rig.reading(1)["model_hash"]
    on_loop(rig, lambda: rig.daemon.advising.check_labels("leaf-1", model, passed=True))
    set_air(rig, listener, 23, 70)
    for _ in range(9):
        rig.next_reading(1200)
    listener.awaits("advice", cause="comfortable")
    set_air(rig, listener, 35, 60)


def test_climate_is_stored_with_each_reading_unless_it_was_retained(rig, listener):
    listener.send("/house/air", {"temperature": 20, "humidity": 50}, retain=True)
    start(rig)
    assert rig.next_reading(1200)["temperature_c"] is None
    listener.awaits("health")
    eventually(lambda: "retained" in listener.heard("health")[-1]["climate_missing"].get("humidity", ""))
    set_air(rig, listener, 25, 70)
    stored = rig.next_reading(1200)
    assert (stored["temperature_c"], stored["humidity_pct"], stored["vpd_kpa"]) == (25, 70, 0.95)
    assert listener.awaits("leaf-1/reading", id=stored["id"])["vpd_kpa"] == 0.95


def test_advice_is_stored_with_evidence_repeated_and_withdrawn_at_shutdown(rig, listener):
    heat_wave(rig, listener)
    assert listener.awaits("advice", cause="hot")["temperature_offset_c"] == -1
    row = rig.rows("SELECT * FROM advice ORDER BY seq")[-1]
    evidence = json.loads(row["evidence"])
    assert (row["temperature_offset_c"], evidence["climate"]["temperature_c"]) == (-1, 35)
    assert evidence["readings"] == {"leaf-1": rig.rows()[-1]["id"]}
    rig.clock.advance(60)
    eventually(lambda: len(listener.heard("advice", cause="hot")) == 2)
    rig.stop()
    assert listener.awaits("advice", cause="shutdown")["temperature_offset_c"] == 0

    start(rig, camera={"source": "simulated"})
    trust = on_loop(rig, rig.daemon.advising.health)["trust"]["leaf-1"]
    assert trust["by"] == ["labels"]
    assert trust["baseline"] >= 0.35


def test_pause_withdraws_advice(rig, listener):
    heat_wave(rig, listener)
    listener.awaits("advice", cause="hot")
    listener.send("command", {"action": "pause"})
    assert listener.awaits("advice", cause="paused")["temperature_offset_c"] == 0


def test_observe_mode_stores_what_it_does_not_send(rig, listener):
    heat_wave(rig, listener, advice={"mode": "observe"})
    listener.awaits("advice", cause="observing")
    assert rig.rows("SELECT observed_only FROM advice WHERE temperature_offset_c < 0") == [{"observed_only": 1}]
    assert {advice["temperature_offset_c"] for advice in listener.heard("advice")} == {0}


def test_a_new_installation_observes_and_the_latest_word_on_the_mode_survives_a_restart(rig, listener):
    def mode_after_restart(**advice):
        rig.stop()
        start(rig, advice=advice)
        return on_loop(rig, rig.daemon.health.report)["mode"]

    assert mode_after_restart() == "observe"
    listener.send("command", {"action": "trial"})
    assert listener.awaits("health", mode="trial")["trial"]["verdict"] == "too_early"
    assert rig.rows("SELECT text FROM event WHERE kind = 'mode_changed'") == [{"text": "trial"}]
    assert mode_after_restart() == "trial"
    assert mode_after_restart(mode="advise") == "advise"
    rig.command("observe")
    assert mode_after_restart(mode="advise") == "observe"


def test_an_offset_that_cannot_be_stored_is_not_sent(rig, listener, monkeypatch):
    def full_disk(*_):
        raise HistoryError("The disk is full")

    monkeypatch.setattr(advising, "add_advice", full_disk)
    heat_wave(rig, listener)
    listener.awaits("advice", cause="storage_fault")
    assert {advice["temperature_offset_c"] for advice in listener.heard("advice")} == {0}


def test_a_withdrawal_that_could_not_be_stored_is_stored_later(rig, listener, monkeypatch):
    def full_disk(*_):
        raise HistoryError("The disk is full")

    start(rig)
    listener.send("command", {"action": "test_advice"})
    listener.awaits("advice", cause="test", shade_pct=5)
    with monkeypatch.context() as patch:
        patch.setattr(advising, "add_advice", full_disk)
        rig.command("pause")
        listener.awaits("advice", cause="paused")
    rig.clock.advance(advising.RETRY_S)
    rig.settle()
    rows = rig.rows("SELECT cause, light_offset_pct FROM advice ORDER BY seq")
    assert [tuple(row.values()) for row in rows[-2:]] == [("test", -5), ("paused", 0)]


def test_a_date_in_2023_tells_nothing_of_day_and_night(rig, listener):
    rig.clock.step_to(datetime(2023, 3, 1, 12, tzinfo=timezone.utc))
    start(rig)
    listener.awaits("advice", cause="clock_untrusted")


def test_the_lamps_retained_state_counts_and_none_is_kept_over_a_gap_in_the_connection(rig, listener):
    def lamps_on():
        return on_loop(rig, lambda: rig.daemon.sensors.climate.lamps_on)

    listener.send("/house/lamps", "ON", retain=True)
    start(rig, climate={"lamps": {"topic": "house/lamps"}})
    eventually(lamps_on)
    rig.daemon.link._online.abandon()
    listener.send("/house/lamps", "OFF", retain=True)
    eventually(lambda: lamps_on() is False)
    listener.send("/house/lamps", "", retain=True)
    listener.send("/house/lamps", "ON")
    eventually(lamps_on)
    rig.daemon.link._online.abandon()
    eventually(lambda: lamps_on() is None)


def test_a_set_up_that_cannot_earn_trust_is_named_until_it_is_mended(rig, listener):
    start(rig, schedule={"cron": "*/10 6-20 * * *"})
    assert "550 minutes apart" in listener.awaits("alert", code="cannot_earn_trust")["message"]
    rig.stop()
    start(rig)
    listener.awaits("alert", code="cannot_earn_trust", state="cleared")


@pytest.mark.parametrize("cloned", [False, True])
def test_two_devices_with_one_id_are_noticed(rig, listener, mosquitto, tmp_path, monkeypatch, cloned):
    if cloned:
        monkeypatch.setattr("agent.daemon.wiring._installation_id", lambda _: "same")
    (tmp_path / "twin").mkdir()
    twin = Rig(tmp_path / "twin", mosquitto.port)
    start(rig)
    try:
        twin.start(**HOUSE)
        listener.awaits("alert", code="duplicate_device")
    finally:
        twin.stop()


def test_a_restart_is_not_taken_for_a_twin(rig, listener):
    for _ in range(2):
        rig.stop()
        start(rig)
        listener.awaits("health", run_id=on_loop(rig, rig.daemon.health.report)["run_id"])
        rig.settle()
    assert "duplicate_device" not in rig.alerts()


def test_home_assistant_is_told_again_when_it_restarts(rig, listener):
    topic = "/homeassistant/device/stomata-bay-1/config"
    start(rig)
    assert "camera_leaf-1_ratio" in listener.awaits(topic)["components"]
    rig.reading(1)
    listener.send("/homeassistant/status", "online")
    eventually(lambda: len(listener.heard(topic)) == 2)
    rig.clock.advance(5)
    assert eventually(lambda: listener.raw("/stomata-ha/bay-1/leaf-1/picture"))[0].startswith(b"\xff\xd8")
    assert len(listener.heard("leaf-1/reading")) == 1
