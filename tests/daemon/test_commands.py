from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.core.command import Command
from agent.core.errors import StomataError
from tests.support import eventually

ACTIONS = get_args(Command.model_fields["action"].annotation)


def test_it_measures_without_a_broker_and_obeys_after_each_restart_of_one(rig, mosquitto):
    rig.start().reading(1)
    for number in (2, 3):
        listener = mosquitto.start().listen()
        assert listener.awaits("health")["provider"] == "cpu"
        assert listener.raw("status") == [b"online"]
        listener.send("command", {"action": "capture", "camera": "leaf-1"})
        listener.awaits("leaf-1/reading", id=rig.reading(number)["id"])
        eventually(lambda: rig.daemon.history.outbox.depth() == 0)
        mosquitto.stop()


def test_retained_and_malformed_commands_do_nothing(rig, listener, caplog):
    listener.send("command", {"action": "capture"}, retain=True)
    rig.start().reading(1)
    listener.awaits("health")
    for junk in [b"\xff", "[]", {"action": "pause", "camra": "x"}, {"action": "pause", "camera": "x"}, "x" * 5000]:
        listener.send("command", junk)
    eventually(lambda: caplog.text.count("Ignored a command") == 6)
    rig.settle()
    assert (len(rig.rows()), rig.daemon.scheduler.paused) == (1, set())


@given(
    st.binary()
    | st.text().filter(lambda text: text not in ACTIONS).map(lambda text: f'{{"action": "{text}"}}'.encode())
)
def test_junk_is_refused_clearly(payload):
    with pytest.raises(StomataError):
        Command.parse(payload)


def test_a_pause_survives_a_restart_and_still_allows_a_capture(rig):
    rig.start().reading(1)
    rig.command("pause")
    rig.stop()
    rig.start().settle()
    rig.clock.advance(600)
    rig.settle()
    assert len(rig.rows()) == 1
    rig.command("capture")
    assert rig.reading(2)["status"] == "ok"
    rig.command("resume")
    assert rig.next_reading()["status"] == "ok"
    assert [event["kind"] for event in rig.rows("SELECT * FROM events")] == ["pause", "resume"]


def test_the_series_changes_with_the_leaf_and_the_settings_but_not_with_a_restart(rig):
    rig.start().reading(1)
    rig.command("leaf_changed")
    rig.next_reading()
    for number, camera in [(3, {"timeout": "1m"}), (4, {"um_per_px": 0.5})]:
        rig.stop()
        rig.start(camera).reading(number)
    first, new_leaf, restarted, calibrated = rig.rows()
    assert first["leaf_id"] != new_leaf["leaf_id"] == restarted["leaf_id"] == calibrated["leaf_id"]
    assert first["series_id"] != new_leaf["series_id"] == restarted["series_id"] != calibrated["series_id"]
    assert restarted["density_per_mm2"] is None
    assert calibrated["density_per_mm2"] == pytest.approx(calibrated["total"] / (0.32 * 0.24), abs=0.1)
