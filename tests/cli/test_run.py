"""The installed command, as a user runs it."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import cv2
import pytest

from agent.simulation.leaf import Leaf
from agent.vision.analyser import Analyser
from agent.vision.images import read_image
from tests.support import eventually

STOMATA = Path(sys.executable).with_name("stomata")


@pytest.fixture
def start(tmp_path, mosquitto):
    (tmp_path / "leaves").mkdir()
    cv2.imwrite(str(tmp_path / "leaves/only.png"), Leaf().photograph(0.7))
    config = tmp_path / "config.toml"
    config.write_text(
        'device_id = "bay-1"\ndata_dir = "data"\n[[cameras]]\nid = "leaf-1"\nsource = "leaves"\n'
        f'[schedule]\nevery = "1s"\n[mqtt]\nhost = "127.0.0.1"\nport = {mosquitto.port}\n[web]\nport = 0\n'
    )
    processes = []

    def start():
        processes.append(subprocess.Popen([STOMATA, "run", "--config", config], stderr=subprocess.PIPE, text=True))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def test_what_is_published_is_what_is_stored(start, listener, tmp_path):
    daemon = start()
    eventually(lambda: len(listener.heard("leaf-1/reading")) >= 2)
    libraries = Path(f"/proc/{daemon.pid}/maps").read_text()
    assert "cv2" not in libraries and "onnxruntime" not in libraries
    daemon.terminate()
    assert daemon.wait(30) == 0
    eventually(lambda: listener.raw("status") == [b"online", b"offline"])
    with closing(sqlite3.connect(tmp_path / "data/history.db")) as connection:
        connection.row_factory = sqlite3.Row
        rows = [dict(row) for row in connection.execute("SELECT * FROM readings")]
    assert listener.heard("leaf-1/reading") == rows
    assert {row["status"] for row in rows} == {"ok"}  # a replay of one picture is not frozen
    assert rows[0]["open_ratio"] == Analyser().analyse(read_image(tmp_path / "leaves/only.png")).summary()["open_ratio"]


def test_a_second_daemon_is_refused_but_a_killed_one_leaves_nothing_behind(start, listener):
    first = start()
    listener.awaits("leaf-1/reading")
    second = start()
    assert second.wait(30) == 1
    assert second.stderr.read().startswith("Error: Another stomata daemon is already running")

    first.kill()
    first.communicate(timeout=30)  # the worker shares this pipe, so it has gone too
    eventually(lambda: listener.raw("status")[-1:] == [b"offline"])
    before = len(listener.heard("leaf-1/reading"))
    start()
    eventually(lambda: len(listener.heard("leaf-1/reading")) > before)


def test_the_demo_goes_through_a_day(tmp_path):
    done = subprocess.run([STOMATA, "demo", "--seconds", "1", "--json"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "simulated" in done.stderr
    messages = [json.loads(line) for line in done.stdout.splitlines()]
    ratios = [message["payload"]["open_ratio"] for message in messages if message["topic"].endswith("/reading")]
    assert len(ratios) >= 24
    assert ratios[0] < 0.3 < 0.6 < max(ratios)

    first = next(index for index, message in enumerate(messages) if message["topic"] == "house/setpoints")
    assert messages[first]["payload"]["fog_below_pct"] > 50
    before, after = (
        [message["payload"] for message in part if message["topic"].endswith("/reading")]
        for part in (messages[:first], messages[first:])
    )
    limits = [message["payload"]["vpd_limit_kpa"] for message in messages if message["topic"].endswith("/advice")]
    assert before[-1]["vpd_kpa"] > max(filter(None, limits)) > after[6]["vpd_kpa"]
    trough = min(reading["open_ratio"] for reading in (before[-1], *after[:2]))
    assert trough < max(ratios) - 0.2
    assert after[6]["open_ratio"] > trough + 0.1
    advice = [message["payload"] for message in messages if message["topic"].endswith("/advice")]
    assert (advice[-1]["cause"], advice[-1]["humidity_offset_pct"]) == ("shutdown", 0)


def test_help_imports_nothing_heavy():
    code = "import sys, agent.cli; print(*{'cv2', 'numpy', 'pydantic', 'sqlalchemy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
