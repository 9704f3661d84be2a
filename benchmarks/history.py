"""Times `stomata history` on a year of four cameras, and the delivery of a 30-day backlog to Mosquitto.

Run from the repository's root: python -m benchmarks.history
"""

import resource
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path
from uuid import uuid4

from sqlalchemy import insert

from agent.clock import Clock, timestamp
from agent.config import Mqtt
from agent.demo.broker import HOST
from agent.history import schema
from agent.history.store import History
from agent.mqtt.link import Link
from tests.support.broker import Mosquitto
from tests.support.readings import make_reading

QUERIES = ["", "--since 24h", "--camera leaf-1 --since 7d --csv", "--by day", "--by hour", "--csv"]


def fill(history: History) -> None:
    template, now = make_reading().to_dict(), datetime.now(timezone.utc)
    with history.transaction() as connection:
        for days_ago in range(365, 0, -1):
            times = [timestamp(now - timedelta(days=days_ago, minutes=-10 * n)) for n in range(144)]
            rows = [
                template | {"id": str(uuid4()), "taken_at": at, "camera": f"leaf-{n}"} for at in times for n in range(4)
            ]
            connection.execute(insert(schema.reading), rows)
            for row in rows if days_ago <= 30 else []:
                history.outbox.add(f"{row['camera']}/backlog", row)


def time_queries(folder: Path) -> None:
    config = folder / "config.toml"
    config.write_text('device_id = "a"\ndata_dir = "."\n[[cameras]]\nid = "leaf-1"\nsource = "simulated"\n')
    for query in QUERIES:
        command = [str(Path(sys.executable).with_name("stomata")), "history", "--config", str(config), *query.split()]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        print(f"history {query}: {sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before:.2f} s of CPU")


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
        time_queries(Path(name))
