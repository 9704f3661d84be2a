"""Six months at ten minutes, on a clock that skips the waiting, with the real worker, database and broker."""

import json
import sys
import threading
import time
from collections import Counter
from datetime import datetime, timedelta, timezone
from pathlib import Path

import psutil

from agent.config import load_config
from agent.core.clock import FastClock
from agent.daemon.wiring import Daemon
from agent.simulation.day import open_fraction_at
from benchmarks.unattended.site import Heard, Site, site
from tests.support import eventually

START = datetime(2027, 3, 1, tzinfo=timezone.utc)
FRAME, STOMA_PX = (320, 240), 40  # six stomata, so that the run takes minutes
PICTURES_MB, DATABASE_MB, LOG_MB = 80, 22, 9  # small caps, so that both are reached
SAMPLES = 13


def run(here: Site, cycles: int) -> None:
    here.draw(FRAME, [open_fraction_at(START + n * timedelta(minutes=10)) for n in range(144)], STOMA_PX)
    here.broker.start("max_queued_messages 0")
    heard: Counter[str] = Counter()

    def receive(got: Heard) -> None:
        heard[got.payload["status"]] += 1
        wobble = heard.total() % 2 / 10  # or the sensors are taken to be stuck, and advice has nothing to do
        client.publish("house/bay-1", json.dumps({"temperature": 24 + wobble, "humidity": 65 + wobble}))

    client = here.subscribe(["stomata/+/+/reading", "stomata/+/+/backlog"], receive)
    caps = f"[storage]\nmax_pictures_mb = {PICTURES_MB}\nmax_database_mb = {DATABASE_MB}\n"
    agent = here.agent(extra=f"{caps}[model]\nmin_readable = 3\n")
    daemon = Daemon(load_config(agent.config), FastClock(START, stride_s=600))
    thread = threading.Thread(target=daemon.run)
    thread.start()
    samples, began = [], time.monotonic()
    print("cycles  daemon MB  worker MB  threads  files  disk MB")
    try:
        for sample in range(1, SAMPLES + 1):
            while (before := heard.total()) < sample * cycles // SAMPLES:
                eventually(lambda before=before: heard.total() >= before + 50, 600)
                agent.browse()
            samples.append(daemon.loop.submit(lambda: measure(here, agent.data_dir)).result(600))
            print("{:6}  {:9.1f}  {:9.1f}  {:7}  {:5}  {:7.1f}".format(heard.total(), *samples[-1]), flush=True)
    finally:
        daemon.stop()
        thread.join()

    [(stored,)], [(stomata,)] = (agent.sql(f"SELECT count(*) FROM {view}") for view in ("readings", "stomata"))
    print(f"{stored} readings and {stomata} stomata kept; heard {dict(heard)}; {time.monotonic() - began:.0f} s")
    daemon_mb, worker_mb, threads, files, disk_mb = zip(*samples[1:], strict=True)
    assert max(daemon_mb) - daemon_mb[0] < 5 and max(worker_mb) - worker_mb[0] < 5
    assert max(threads) - min(threads) <= 1 and max(files) - min(files) <= 3  # a capture or a page may be under way
    assert max(disk_mb) <= PICTURES_MB + DATABASE_MB + LOG_MB
    assert agent.sql("PRAGMA integrity_check") == [("ok",)]


def measure(here: Site, data_dir: Path) -> tuple[float, float, int, int, float]:
    """Private memory, which other programs on the machine cannot change. The daemon shares this process."""
    ours = psutil.Process()
    [worker] = [child for child in ours.children() if child.pid != here.broker.process.pid]
    memory = [each.memory_info() for each in (ours, worker)]
    daemon_mb, worker_mb = ((info.rss - info.shared) / 1e6 for info in memory)
    disk_mb = sum(path.stat().st_size for path in data_dir.rglob("*") if path.is_file()) / 1e6
    return daemon_mb, worker_mb, ours.num_threads() + worker.num_threads(), ours.num_fds() + worker.num_fds(), disk_mb


if __name__ == "__main__":
    with site() as scratch:
        run(scratch, int(sys.argv[1]) if sys.argv[1:] else 26_000)
