"""Times the delivery of four cameras' 30-day backlog to Mosquitto.

Run from the repository's root: python -m benchmarks.history
"""

import tempfile
import time
from pathlib import Path
from uuid import uuid4

from agent.clock import Clock
from agent.config import Mqtt
from agent.demo.broker import HOST
from agent.history.store import History
from agent.mqtt.link import Link
from tests.support.broker import Mosquitto
from tests.support.readings import make_reading


def fill(history: History) -> None:
    template = make_reading().to_dict()
    with history.transaction():
        for n in range(30 * 144 * 4):
            history.outbox.add(f"leaf-{n % 4}/backlog", template | {"id": str(uuid4())})


def time_backlog(history: History, folder: Path) -> None:
    broker = Mosquitto(folder).start()
    link = Link(Mqtt(host=HOST, port=broker.port), "a", "a", history.outbox)
    depth, began = history.outbox.depth(), time.monotonic()
    try:
        link.start()
        while history.outbox.depth():
            time.sleep(0.1)
        print(f"backlog of {depth} readings: {time.monotonic() - began:.1f} s")
    finally:
        link.stop()
        broker.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        history = History(Path(name) / "history.db", Clock())
        fill(history)
        time_backlog(history, Path(name))
        history.close()
