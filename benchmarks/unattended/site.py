"""What the runs share: a scratch folder, a broker, drawn frames, and daemons that end with the run."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import ProxyHandler, build_opener

import psutil
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from agent.simulation.demo.broker import HOST, free_port
from tests.support.broker import Mosquitto

SMALL = (640, 480)
_DRAW = """
import sys, cv2
from agent.simulation.leaf import Leaf, Specimen
folder, width, height, stoma_px, *fractions = sys.argv[1:]
leaf = Leaf(0, (int(width), int(height)), Specimen(stoma_px=float(stoma_px)))
for number, fraction in enumerate(fractions):
    cv2.imwrite(f"{folder}/{number:04d}.jpg", leaf.photograph(float(fraction)))
"""


class Heard(NamedTuple):
    at: float
    topic: str
    payload: dict[str, Any]


class Agent:
    """One installation, with advice, Home Assistant and the page on."""

    def __init__(self, site: "Site", device: str, cameras: int, every: str, extra: str) -> None:
        self.device, self.data_dir, self.web_port = device, site.folder / device, site.unused_port()
        self.config = site.folder / f"{device}.toml"
        self.config.write_text(
            f'device_id = "{device}"\ndata_dir = "{device}"\ntimezone = "UTC"\n'
            + "".join(f'[[cameras]]\nid = "leaf-{n + 1}"\nsource = "frames"\n' for n in range(cameras))
            + f'[schedule]\nevery = "{every}"\n[mqtt]\nhost = "{HOST}"\nport = {site.broker.port}\n'
            + f"[web]\nport = {self.web_port}\n[house]\nlatitude = 52.0\nlongitude = 0.0\n"
            + "".join(f'[climate.{name}]\ntopic = "house/{device}"\n' for name in ("temperature", "humidity"))
            + extra
        )
        self.process: psutil.Popen | None = None

    def start(self) -> "Agent":
        command = [Path(sys.executable).with_name("stomata"), "run", "--config", self.config]
        with self.config.with_suffix(".log").open("a") as log:
            self.process = psutil.Popen(command, stderr=log)
        return self

    def kill(self) -> None:
        if self.process and self.process.poll() is None:
            self.process.kill()
            self.process.wait()

    def stop(self) -> None:
        self.process.terminate()
        assert self.process.wait(60) == 0

    def sql(self, query: str) -> list[tuple]:
        with closing(sqlite3.connect(f"file:{self.data_dir}/history.db?mode=ro", uri=True)) as connection:
            return connection.execute(query).fetchall()

    def browse(self) -> None:
        """What an open page and a Prometheus ask for."""
        for path in ("/", "/api/now", "/api/cameras/leaf-1/history", "/metrics"):
            with build_opener(ProxyHandler({})).open(f"http://{HOST}:{self.web_port}{path}", timeout=60) as page:
                page.read()


class Site:
    def __init__(self, folder: Path, undo: ExitStack) -> None:
        self.folder, self._undo = folder, undo
        self.broker = Mosquitto(folder)
        self._ports = {self.broker.port}
        undo.callback(self.broker.stop)

    def unused_port(self) -> int:
        while (port := free_port()) in self._ports:
            pass
        self._ports.add(port)
        return port

    def draw(self, size: tuple[int, int], open_fractions: Sequence[float] = (0.3, 0.7), stoma_px: float = 64) -> None:
        """In another process, which shares no memory with what is measured."""
        (frames := self.folder / "frames").mkdir()
        subprocess.run([sys.executable, "-c", _DRAW, *map(str, (frames, *size, stoma_px, *open_fractions))], check=True)

    def agent(self, device: str = "bay-1", cameras: int = 1, every: str = "10m", extra: str = "") -> Agent:
        agent = Agent(self, device, cameras, every, extra)
        self._undo.callback(agent.kill)
        return agent

    def subscribe(self, topics: Sequence[str], receive: Callable[[Heard], object], session: str = "") -> Client:
        """It reconnects by itself. With a `session`, the broker keeps its messages meanwhile."""
        client, subscribed = Client(CallbackAPIVersion.VERSION2, session, clean_session=not session), threading.Event()
        client.on_connect = lambda *_: client.subscribe([(topic, 1) for topic in topics])
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _, __, got: receive(Heard(time.time(), got.topic, json.loads(got.payload)))
        client.reconnect_delay_set(0.1, 0.1)
        client.connect(HOST, self.broker.port)
        client.loop_start()
        self._undo.callback(client.loop_stop)
        self._undo.callback(client.disconnect)
        assert subscribed.wait(30)
        return client


@contextmanager
def site() -> Iterator[Site]:
    with ExitStack() as undo:
        yield Site(Path(undo.enter_context(tempfile.TemporaryDirectory())), undo)
    print(f"load average {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")


def pss_mb(process: psutil.Process) -> float:
    return process.memory_full_info().pss / 1e6
