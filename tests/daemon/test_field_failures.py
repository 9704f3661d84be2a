"""Failures from tests/field-failures.md that span several parts, and a check that the list names real tests."""

import errno
import re
import signal
import time
from collections import deque
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
import pytest

from agent.camera.capture import Shot
from agent.camera.microscope import Microscope
from agent.config import Camera
from agent.daemon.health import temperatures
from agent.mqtt.commands import Commands
from agent.mqtt.discovery import display_topic
from agent.mqtt.home_assistant import SUBSCRIBES_WITHIN_S
from tests.support import eventually
from tests.support.rig import NOON

ROOT = Path(__file__).parents[2]


def test_a_camera_with_four_buffers_shows_the_scene_of_each_trigger():
    scene, buffers = [60], deque([60] * 4)  # they outlast the stream, which is worse than any real driver

    class Buffered:
        def read(self):
            buffers.append(scene[0])
            return True, np.full((64, 64, 3), buffers.popleft(), np.uint8)

        grab = read
        isOpened = set = release = lambda *_: True

    microscope = Microscope(Camera(id="a", source="/dev/null"), lambda node: Buffered())
    for scene[0] in (60, 140, 141):
        microscope.open()
        assert microscope.grab(Shot()).mean() == scene[0]
        microscope.close()


def test_a_failing_message_handler_ends_neither_commands_nor_delivery(rig, listener, monkeypatch):
    obey, failures = Commands.obey, []

    def fail_once(self, command):
        if not failures:
            failures.append(command)
            raise RuntimeError("a bug in a handler")
        obey(self, command)

    monkeypatch.setattr(Commands, "obey", fail_once)
    rig.start()
    listener.awaits("leaf-1/reading")
    eventually(lambda: listener.send("command", {"action": "capture"}) or time.sleep(0.2) or len(rig.rows()) > 1)
    assert failures
    listener.awaits("leaf-1/reading", id=rig.reading(2)["id"])


def test_a_broker_that_forgot_everything_gets_discovery_availability_and_state_again(rig, mosquitto):
    state = "/" + display_topic("bay-1", "leaf-1", "reading")
    first = rig.start().reading(1)
    for _ in range(2):
        mosquitto.stop()
        eventually(lambda: not rig.daemon.link.connected)
        listener = mosquitto.start().listen()
        listener.awaits("/homeassistant/device/stomata-bay-1/config")
        rig.settle()
        rig.clock.advance(SUBSCRIBES_WITHIN_S)
        assert listener.awaits(state)["id"] == first["id"]
        assert listener.raw("status") == [b"online"]


def test_a_broker_that_freezes_before_acknowledging_delays_neither_captures_nor_stopping(rig, mosquitto, monkeypatch):
    monkeypatch.setattr("agent.mqtt.delivery.ACK_TIMEOUT_S", 3600)  # so that whatever waits for the link never ends
    monkeypatch.setattr("agent.mqtt.connection.KEEPALIVE_S", 3600)
    mosquitto.start()
    rig.start().reading(1)
    eventually(lambda: rig.daemon.link.connected and rig.daemon.history.outbox.depth() == 0)
    mosquitto.process.send_signal(signal.SIGSTOP)
    assert [rig.next_reading()["status"] for _ in range(3)] == ["ok"] * 3
    rig.stop()
    assert len(rig.rows("SELECT * FROM outbox WHERE topic LIKE 'leaf-1/%'")) == 3


def test_a_retained_command_is_ignored_after_a_restart_and_after_a_reconnection(rig, listener, caplog):
    listener.send("command", {"action": "capture"}, retain=True)
    rig.start().reading(1)
    eventually(lambda: caplog.text.count("it is retained") == 1)
    eventually(lambda: rig.daemon.link._online).abandon()
    eventually(lambda: caplog.text.count("it is retained") == 2)
    rig.settle()
    assert len(rig.rows()) == 1


@pytest.mark.parametrize("error", [TypeError("can't concat NoneType to bytes"), OSError(errno.EAGAIN, "Try again")])
def test_a_thermal_zone_that_raises_does_not_hide_the_others(tmp_path, monkeypatch, error):
    for number, name in enumerate(["cv0", "cpu"]):
        (zone := tmp_path / f"thermal_zone{number}").mkdir()
        (zone / "type").write_text(name)
        (zone / "temp").write_text("48000")
    read_text = Path.read_text

    def failing(path, *args, **kwargs):
        if path == tmp_path / "thermal_zone0/temp":
            raise error
        return read_text(path, *args, **kwargs)

    monkeypatch.setattr(Path, "read_text", failing)
    assert temperatures(tmp_path) == {"cpu": 48}


@pytest.mark.parametrize("schedule", [{"every": "10m"}, {"cron": "*/10 * * * *"}], ids=["every", "cron"])
def test_the_whole_daemon_steps_from_1970_to_today_with_at_most_one_extra_capture(rig, schedule):
    rig.clock.step_to(datetime(1970, 1, 1, 0, 0, 13, tzinfo=timezone.utc))
    rig.start(schedule=schedule, house={"latitude": 52.0, "longitude": 4.5}).settle()
    rig.command("capture")
    before = len(rig.rows())
    rig.clock.step_to(NOON.replace(minute=1))
    rig.settle()
    assert len(rig.rows()) - before <= 1
    assert rig.next_reading()["clock_trusted"] == 1


def test_the_list_names_a_real_test_for_each_failure():
    rows = re.findall(r"^\| (\d+) \|.*\|(.*)\|$", (ROOT / "tests/field-failures.md").read_text(), re.MULTILINE)
    assert [int(number) for number, _ in rows] == list(range(1, 26))
    tests = {
        name for file in ROOT.glob("tests/**/test_*.py") for name in re.findall(r"def (test_\w+)", file.read_text())
    }
    for number, cell in rows:
        assert (named := set(re.findall(r"`(test_\w+)`", cell))) and named <= tests, number
