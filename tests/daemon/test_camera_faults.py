import pytest

from tests.support import eventually


@pytest.fixture
def lamp(rig):
    return {"lamp": {"type": "command", "on": rig.notes("on"), "off": rig.notes("off")}}


def test_cameras_take_turns_and_the_lamp_is_on_only_while_streaming(rig, lamp):
    rig.start(cameras=[{"id": "a", "source": "/dev/null"} | lamp, {"id": "b", "source": "/dev/zero"}])
    first, second = rig.reading(1), rig.reading(2)
    assert [(row["camera"], row["status"]) for row in (first, second)] == [("a", "ok"), ("b", "ok")]
    assert rig.log() == ["off", "open", "on", "off", "close", "open", "close"]
    assert first["lamp_on_s"] > 0 and second["lamp_on_s"] is None


@pytest.mark.parametrize(("fault", "cause"), [("camera-hangs", "No answer"), ("camera-crashes", "died")])
def test_a_lost_worker_is_a_fault_with_the_lamp_off_and_capture_resumes(rig, listener, lamp, fault, cause):
    good = rig.start(lamp | {"timeout": "3s"}).reading(1)
    rig.breaks(fault)
    bad = rig.next_reading()
    assert (bad["status"], bad["open_ratio"], bad["series_id"]) == ("camera_fault", None, good["series_id"])
    assert cause in listener.awaits("leaf-1/reading", status="camera_fault")["fault"]
    assert [word for word in rig.log() if word in ("on", "off")][-1] == "off"
    listener.awaits("alert", code="camera_fault", state="raised", camera="leaf-1")
    listener.awaits("health")
    eventually(lambda: listener.heard("health")[-1]["fault_count"] == 1)

    rig.mends(fault)
    assert [rig.next_reading()["status"] for _ in range(2)] == ["ok", "ok"]
    listener.awaits("alert", code="camera_fault", state="cleared")


def test_stopping_during_a_hung_capture_puts_the_lamp_out_and_stores_no_fault(rig, lamp):
    rig.breaks("camera-hangs")
    rig.start(lamp | {"timeout": "1h"})
    eventually(lambda: "on" in rig.log())
    rig.stop()
    assert (rig.log()[-1], rig.rows()) == ("off", [])


def test_a_dead_camera_is_retried_less_and_less_and_reset_rarely(rig):
    rig.breaks("camera-dead")
    rig.start({"reset_command": rig.notes("reset")}, schedule={"every": "10s"}).reading(1)
    assert {rig.next_reading(10)["status"] for _ in range(30)} == {"camera_fault"}
    assert 4 <= rig.log().count("open") <= 12
    assert rig.log().count("reset") == 1
    assert len(rig.rows("SELECT * FROM events WHERE kind = 'alert_raised'")) == 1
    rig.next_reading(900)
    assert rig.log().count("reset") == 2


def test_a_repeated_frame_is_frozen(rig):
    rig.breaks("camera-frozen")
    assert rig.start().reading(1)["status"] == "ok"
    second = rig.next_reading()
    assert (second["status"], second["open_ratio"]) == ("frozen", None)
    assert rig.alerts() == {"camera_fault"}


def test_a_stuck_lamp_raises_an_alert(rig):
    rig.start({"lamp": {"type": "command", "on": ["true"], "off": ["false"]}}).reading(1)
    eventually(lambda: rig.alerts() == {"lamp_stuck"})


def test_a_hung_model_recovers_even_when_its_first_restart_fails(rig):
    rig.breaks("model-hangs")
    rig.start(model={"timeout": "3s"})
    eventually(lambda: "model-hangs" in rig.log())
    rig.breaks("load-fails")
    hung = rig.reading(1)
    assert (hung["status"], bool(hung["picture"])) == ("model_fault", True)
    assert rig.next_reading()["fault"] == "The accelerator is gone"
    assert rig.alerts() == {"model_fault"}
    rig.mends("model-hangs")
    rig.mends("load-fails")
    assert rig.next_reading()["status"] == "ok"
