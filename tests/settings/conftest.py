import threading
from base64 import b64encode
from functools import partial
from pathlib import Path

import pytest

from agent.camera.devices import UsbCamera
from agent.daemon.service import Service
from agent.daemon.wiring import Daemon
from agent.settings.network import open_to_the_network
from agent.worker.process import WorkerProcess
from tests.support import eventually
from tests.support.broker import reserved_port
from tests.support.client import Client
from tests.support.manual import ROOT
from tests.web.conftest import browser, chromiums  # noqa: F401


class Installation:
    """The example config with a password, as install.sh leaves it, but kept to loopback and this test's ports."""

    def __init__(self, rig, folder):
        self.rig, self.path, port = rig, folder / "config.toml", reserved_port()
        text = (ROOT / "firmware_config/config.example.toml").read_text()
        text = text.replace("/var/lib/stomata", str(rig.data_dir)).replace("port = 8080", f"port = {port}")
        text = text.replace('host = "localhost"', f'host = "127.0.0.1"\nport = {reserved_port()}')
        self.path.write_text(f"{text}\n[model]\nmin_readable = 1\n".replace("[storage]", "[storage]\nmin_free_mb = 0"))
        self.told = open_to_the_network(self.path)
        self.path.write_text(self.path.read_text().replace('host = "0.0.0.0"', 'host = "127.0.0.1"'))
        self.password = (folder / "web-password").read_text().strip()
        self.signed = {"Authorization": f"Basic {b64encode(f':{self.password}'.encode()).decode()}"}
        self.page, self._thread = Client(f"http://127.0.0.1:{port}/"), None

    def start(self):
        build = partial(Daemon, clock=self.rig.clock)
        self.service = Service(
            self.path,
            lambda *given, **more: build(*given, process=WorkerProcess("tests.support.hardware:FakeServer"), **more),
        )
        self._thread = threading.Thread(target=self.service.run)
        self._thread.start()
        return self.applied()

    def stop(self):
        if self._thread:
            self.service.stop()
            self._thread.join(30)
            assert not self._thread.is_alive()

    def applied(self):
        eventually(lambda: (daemon := self.service.daemon).loop.started and not daemon.restarting)
        return self

    def get(self, path):
        return self.page.ask(f"/api/{path}", headers=self.signed).json

    def post(self, path, **body):
        """The error, if there is one."""
        answer = self.page.ask(f"/actions/{path}", body, self.signed)
        self.applied()
        return answer.json.get("error")


@pytest.fixture
def installation(rig, tmp_path, monkeypatch):
    """Not yet started. Two microscopes are plugged into the fake bus, and the config names neither."""
    plugged_in = [UsbCamera(Path(node), (), Path(node)) for node in ("/dev/null", "/dev/zero")]
    monkeypatch.setattr("agent.camera.devices.usb_cameras", lambda *_: plugged_in)
    yield (installation := Installation(rig, tmp_path))
    installation.stop()
