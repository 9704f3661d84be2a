import configparser
import socket
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import eventually


@pytest.fixture
def systemd(tmp_path, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
        sock.bind(address := f"\0stomata-test-{id(sock)}-{hash(tmp_path)}")
        sock.settimeout(30)
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + address[1:])
        monkeypatch.setenv("WATCHDOG_USEC", "200000")
        yield sock


def drain(sock):
    heard = []
    sock.setblocking(False)
    with suppress(BlockingIOError):
        while True:
            heard.append(sock.recv(64))
    return heard


def test_it_is_ready_and_alive_with_no_broker_no_camera_and_a_model_still_building(systemd, rig):
    rig.breaks("load-holds-the-gil")
    rig.start({"source": "/dev/v4l/by-path/unplugged"})
    assert [systemd.recv(64) for _ in range(6)] == [b"READY=1"] + [b"WATCHDOG=1"] * 5
    assert rig.daemon.loop.submit(rig.daemon.health.report).result(30)["model"] == "loading"
    rig.mends("load-holds-the-gil")
    assert "is not connected" in rig.reading(1)["fault"]


def test_systemd_is_not_told_of_a_stop_when_new_settings_are_applied(systemd, rig):
    rig.start()
    assert systemd.recv(64) == b"READY=1"
    drain(systemd)
    rig.daemon._apply_settings([])
    rig.stop()
    assert set(drain(systemd)) == {b"WATCHDOG=1"}


def test_the_watchdog_starves_while_a_capture_is_overdue(systemd, rig, caplog):
    rig.start().reading(1)
    released = threading.Event()
    rig.daemon.cameras.between_captures(lambda: released.wait(60))  # a hang that no deadline covers
    rig.daemon.scheduler._budget_s = 0.2
    rig.clock.advance(600)
    eventually(lambda: "overdue" in caplog.text)
    drain(systemd)
    eventually(lambda: caplog.text.count("overdue") >= 5)
    starved = drain(systemd)
    released.set()
    assert starved == []
    eventually(lambda: b"WATCHDOG=1" in drain(systemd))


def test_the_unit_never_gives_up_and_leaves_devices_visible():
    unit = configparser.ConfigParser()
    unit.read(Path(__file__).parents[2] / "systemd/stomata.service")
    service = unit["Service"]
    assert (unit["Unit"]["StartLimitIntervalSec"], service["Restart"], service["Type"]) == ("0", "always", "notify")
    assert "WatchdogSec" in service
    assert not {"privatedevices", "protectclock"} & set(service)
