"""The real daemon, on a thread, with fake hardware and a clock that tests can move."""

import sqlite3
import threading
from contextlib import closing
from datetime import datetime, timedelta, timezone

from agent.config import Config
from agent.core.clock import FastClock
from agent.core.command import Command
from agent.daemon.wiring import Daemon
from agent.simulation.demo.broker import HOST
from agent.worker.process import WorkerProcess
from tests.support import eventually
from tests.support.client import Client

NOON = datetime(2027, 6, 1, 12, tzinfo=timezone.utc)
CAMERA = {"id": "leaf-1", "source": "/dev/null"}  # a node that exists; tests.support.hardware does the rest


class PatientProcess(WorkerProcess):
    """A short deadline holds only while something hangs, so that a loaded machine cannot fail a sound call."""

    def __init__(self, hardware):
        super().__init__("tests.support.hardware:FakeServer")
        self._hardware = hardware

    def request(self, method, arguments, timeout):
        hangs = any(self._hardware.glob("*-hangs"))
        return super().request(method, arguments, timeout if hangs else max(timeout, timedelta(minutes=2)))


class Rig:
    def __init__(self, folder, port):
        self.data_dir = folder / "data"
        self.hardware = folder / "hardware"
        self.hardware.mkdir()
        self.clock = FastClock(NOON, speed=1, stride_s=0.05)
        self._port = port
        self.daemon = self._thread = None

    def config(self, camera=None, **settings):
        defaults = {
            "device_id": "bay-1",
            "data_dir": self.data_dir,
            "timezone": "UTC",
            "cameras": [CAMERA | (camera or {})],
            "storage": {"min_free_mb": 0},
            "house": {"latitude": 41, "longitude": 0},
            "mqtt": {"host": HOST, "port": self._port},
            "web": {"port": 0},
        }
        settings["model"] = {"min_readable": 1} | settings.get("model", {})
        return Config.model_validate(defaults | settings)

    def start(self, camera=None, **settings):
        self.daemon = Daemon(self.config(camera, **settings), self.clock, PatientProcess(self.hardware))
        self._thread = threading.Thread(target=self.daemon.run)
        self._thread.start()
        return self

    def stop(self):
        if self._thread:
            self.daemon.stop()
            self._thread.join(30)
            assert not self._thread.is_alive()

    def page(self):
        return Client(eventually(lambda: self.daemon.page.url))

    def rows(self, sql="SELECT * FROM reading ORDER BY seq"):
        with closing(sqlite3.connect(f"file:{self.data_dir}/history.db?mode=ro", uri=True)) as connection:
            connection.row_factory = sqlite3.Row
            return [dict(row) for row in connection.execute(sql)]

    def reading(self, number):
        """Waits for that reading, counting from 1."""
        return eventually(lambda: self.rows()[number - 1 : number])[0]

    def next_reading(self, after_s=600):
        """Lets time pass, by default until the next scheduled capture."""
        number = len(self.rows()) + 1
        self.clock.advance(after_s)
        return self.reading(number)

    def command(self, action, camera=None):
        self.daemon.commands.obey(Command(action=action, camera=camera))
        self.settle()

    def settle(self):
        """Waits until the loop has dealt with all that is due."""
        for _ in range(2):
            eventually(lambda: self.daemon.loop.submit(lambda: not self.daemon.scheduler.busy).result(30))

    def alerts(self):
        return {alert["code"] for alert in self.daemon.loop.submit(lambda: self.daemon.alerts.standing).result(30)}

    def breaks(self, fault):
        (self.hardware / fault).touch()

    def mends(self, fault):
        (self.hardware / fault).unlink()

    def notes(self, word):
        """A command that writes to the hardware's log."""
        return ["sh", "-c", f'echo {word} >> "$FAKE_HARDWARE/log"']

    def log(self):
        path = self.hardware / "log"
        return path.read_text().split() if path.exists() else []
