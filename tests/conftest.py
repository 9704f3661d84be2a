import os
from pathlib import Path

import pytest
from hypothesis import settings

from agent.core.clock import FastClock
from agent.storage.store import History
from tests.support.broker import Mosquitto
from tests.support.rig import NOON, Rig
from tests.support.webhook import Webhook

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def stomata_data():
    folder = Path(os.environ.get("STOMATA_DATA", ""))
    if not (folder / "val").is_dir():
        pytest.skip("STOMATA_DATA does not name the image folder")
    return folder


@pytest.fixture
def mosquitto(tmp_path):
    """Not yet started."""
    server = Mosquitto(tmp_path)
    yield server
    server.stop()


@pytest.fixture
def listener(mosquitto):
    """Starts the broker, and hears all that passes through it."""
    return mosquitto.start().listen()


@pytest.fixture
def rig(tmp_path, mosquitto, monkeypatch):
    rig = Rig(tmp_path, mosquitto.port)
    monkeypatch.setenv("FAKE_HARDWARE", str(rig.hardware))
    yield rig
    rig.stop()


@pytest.fixture
def webhook():
    yield (webhook := Webhook())
    webhook.close()


@pytest.fixture
def clock():
    return FastClock(NOON)


@pytest.fixture
def history(tmp_path, clock):
    history = History(tmp_path / "history.db", clock)
    yield history
    history.close()
