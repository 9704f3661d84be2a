import json
import logging
import shlex
import struct
import subprocess
from datetime import datetime, timezone
from io import StringIO
from pathlib import Path
from types import SimpleNamespace

import pytest

from agent.camera import modes
from agent.config import load_config
from agent.doctor import broker, cameras, machine, notifications, providers, service
from agent.mqtt.credentials import Credentials
from agent.simulation.demo.broker import HOST
from agent.vision import selftest
from agent.vision.selftest import ProviderCheck
from agent.worker.process import WorkerProcess
from tests.camera.test_devices import plug_in
from tests.support.broker import reserved_port
from tests.support.commands import stomata, write_config
from tests.support.webhook import SECRET


@pytest.fixture
def config(tmp_path, mosquitto):
    return lambda **keys: load_config(write_config(tmp_path, **{"port": mosquitto.port} | keys))


@pytest.fixture
def doctor(tmp_path, mosquitto):
    def doctor(**keys):
        done = stomata("doctor", "--json", "-c", write_config(tmp_path, mosquitto.port, **keys))
        checks = [json.loads(line) for line in done.stdout.splitlines()]
        assert all(bool(check["remedy"]) == (check["verdict"] != "ok") for check in checks)
        assert done.exit_code == any(check["verdict"] == "fail" for check in checks)
        return {check["check"]: f"{check['verdict']}: {check['detail']}" for check in checks}

    return doctor


def said(checks):
    return [f"{check.verdict}: {check.detail}" for check in checks]


def test_a_sound_installation_passes_and_nothing_is_disturbed(doctor, listener, tmp_path):
    found = doctor()
    assert all(found[name].startswith("ok") for name in ("config", "permissions", "disk", "broker", "acl", "history"))
    assert found["notify"].startswith("ok: no address is set")
    assert found["provider"] == "ok: cpu will be used"
    assert found["camera"].startswith("ok: leaf-1: a test picture is ok")
    assert found["advice"] == "warn: Day cannot be told from night"
    assert {message.topic.split("/")[-1] for message in listener.messages} == {"doctor"}
    assert not (tmp_path / "data").exists()


def test_faults_are_named(doctor, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/history.db").write_bytes(b"junk" * 2000)
    found = doctor(source="/dev/v4l/by-path/unplugged")
    for name, cause in {"broker": "refused", "camera": "is not connected", "history": "damaged"}.items():
        assert found[name].startswith("fail") and cause in found[name]


def test_a_sweep_without_a_focus_control_fails(rig, monkeypatch):
    monkeypatch.setattr(cameras, "WorkerProcess", lambda: WorkerProcess("tests.support.hardware:FakeServer"))
    rig.breaks("fixed-focus")
    [check] = said(cameras.configured(rig.config({"focus_sweep": [0, 4]})))
    assert check.startswith("fail") and "has no focus control that works; remove `focus_sweep`" in check


def test_a_bad_config_is_shown_with_its_remedy(tmp_path, mosquitto):
    done = stomata("doctor", "-c", write_config(tmp_path, mosquitto.port, extra="prot = 1"))
    assert done.exit_code == 1 and "did you mean port?" in done.stdout and "Remedy: " in done.stdout


def test_a_running_daemon_speaks_for_its_cameras_and_keeps_its_connection(doctor, rig, listener):
    rig.breaks("camera-dead")
    rig.start().reading(1)
    listener.awaits("health", provider="cpu", fault_count=1)
    found = doctor(source="/dev/null")
    assert found["camera"].startswith("fail: leaf-1: the daemon's reading")
    assert found["daemon"] == "ok: is online, and runs its model on cpu"
    assert found["alert"].startswith("warn: camera_fault (leaf-1)")
    assert listener.raw("status") == [b"online"]


@pytest.mark.parametrize(
    ("rules", "protocol", "verdict"),
    [
        ("topic readwrite stomata/bay-1/+", "5", "fail: The broker refuses messages on stomata/bay-1/leaf-1/doctor"),
        ("topic read #", "3.1.1", "fail: A message on stomata/bay-1/doctor did not come back"),
        ("topic write #", "5", "warn: stomata/bay-1/doctor can be written but not read"),
    ],
)
def test_access_rules_are_tried(config, mosquitto, tmp_path, monkeypatch, rules, protocol, verdict):
    if "refuses" not in verdict:
        monkeypatch.setattr(broker, "ECHO_S", 0.3)
    (tmp_path / "acl").write_text(rules)
    mosquitto.start(f"acl_file {tmp_path}/acl")
    settings = config(extra=f'protocol = "{protocol}"')
    assert said(broker.check(settings, Credentials.load(settings.mqtt)))[1].startswith(verdict)


def test_a_refused_sign_in_points_at_the_password(config, mosquitto):
    mosquitto.start(f"listener {(port := reserved_port())} {HOST}", "allow_anonymous false")
    settings = config(port=port)
    [check] = broker.check(settings, Credentials.load(settings.mqtt))
    assert check.verdict == "fail" and "password" in check.remedy


def test_addresses_are_checked_with_nothing_sent_and_no_secret_shown(config, tmp_path, webhook, monkeypatch):
    # Not caplog, which also listens to loggers that do not propagate.
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log := StringIO())])
    settings = config(extra='[notify]\nurls_file = "urls"\ndaily_report = "07:00"')
    [missing] = said(notifications.check(settings))
    assert missing.startswith("fail: notify.urls_file: cannot read")
    (urls := tmp_path / "urls").touch(0o600)
    [empty] = said(notifications.check(settings))
    assert empty.startswith("warn: notify.daily_report is set")

    urls.write_text(f"{webhook.url}\ntgram://{SECRET}/chat\n{SECRET}\n")
    urls.chmod(0o644)
    checks = list(notifications.check(settings))
    assert [check.verdict for check in checks] == ["warn", "ok", "fail", "fail"]
    assert "Address 2 (tgram)" in checks[2].detail
    assert SECRET not in f"{checks}{log.getvalue()}" and not webhook.attempts


def test_both_times_are_printed_and_an_accelerator_that_disagrees_fails(config, monkeypatch):
    results = [
        ProviderCheck("tensorrt", None, "disagrees"),
        ProviderCheck("cuda", 4, None),
        ProviderCheck("cpu", 30, None),
    ]
    monkeypatch.setattr(selftest, "compare_providers", lambda *_: results)
    assert said(providers.check(config())) == [
        "fail: tensorrt: disagrees",
        "ok: cuda takes 4 ms a frame, and agrees with the CPU",
        "ok: cpu takes 30 ms a frame",
        "ok: cuda will be used",
    ]


def test_cameras_are_listed_with_their_stable_paths_and_modes(tmp_path, monkeypatch):
    def driver(device, request, asked):
        index, subject = struct.unpack_from("II", asked)
        if request == 0xC0405602 and index == 0:  # VIDIOC_ENUM_FMT
            return asked[:44] + b"MJPG" + asked[48:]
        if request == 0xC02C564A and subject == int.from_bytes(b"MJPG", "little") and index < 2:
            return asked[:8] + struct.pack("III", 1, *[(640, 480), (2592, 1944)][index]) + asked[20:]
        if request == 0xC0445624 and index == 0x009A090A:  # VIDIOC_QUERYCTRL, of the focus
            return asked[:40] + struct.pack("ii", 0, 250) + asked[48:]
        raise OSError

    monkeypatch.setattr(modes, "fcntl", SimpleNamespace(ioctl=driver))
    plug_in(tmp_path, "port1", "video0", "video1")
    assert said(cameras.attached(tmp_path)) == [
        f"ok: {tmp_path}/dev/v4l/by-path/port1-index0 (a168:0980)\nMJPG: 2592×1944 640×480\nfocus: 0 to 250"
    ]


def test_a_full_disk_an_unset_clock_and_a_barred_folder_fail(config, tmp_path, monkeypatch):
    settings = config()
    monkeypatch.setattr(machine.shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    monkeypatch.setattr(machine, "EARLIEST", datetime.max.replace(tzinfo=timezone.utc))
    monkeypatch.setattr(machine.os, "access", lambda path, mode: Path(path).exists() and mode != machine.os.W_OK)
    checks = [machine.disk(settings), machine.clock(), *machine.permissions(settings, tmp_path / "config.toml")]
    assert [check.verdict for check in checks] == ["fail"] * 3


def test_a_remedy_is_safe_to_paste_for_a_user_with_no_name(config, tmp_path, monkeypatch):
    monkeypatch.setattr(machine.os, "geteuid", lambda: 2**31 - 7)
    [check] = machine.permissions(config(), tmp_path / "my bay; 1.toml")
    assert shlex.split(check.remedy)[-2:] == [str(2**31 - 7), str(tmp_path / "my bay; 1.toml")]


@pytest.mark.parametrize(("paths", "verdict"), [("", "fail"), ("-/mnt/ssd", "ok")])
def test_a_data_folder_that_the_unit_may_not_write_fails(config, monkeypatch, paths, verdict):
    shown = SimpleNamespace(stdout=f"ActiveState=active\nReadWritePaths={paths}\n")
    monkeypatch.setattr(service.shutil, "which", str)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: shown)
    assert [check.verdict for check in service.unit(config(data_dir="/mnt/ssd/stomata"))] == [verdict]
