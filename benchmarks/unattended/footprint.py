"""The memory of the daemon and its worker on the CPU, and what they cost while idle."""

import json
import sys
import time
from collections import Counter
from pathlib import Path

import psutil
from paho.mqtt.client import Client

from benchmarks.unattended.site import Heard, Site, site
from tests.support import eventually
from tests.support.webhook import Webhook

CAPTURES, IDLE_S = int(sys.argv[1]) if sys.argv[1:] else 30, 60


def alone_mb(family: list[psutil.Process]) -> float:
    """Their PSS if no other program shared their libraries, which would flatter it."""
    private, files = 0, Counter[str]()
    for process in family:
        for area in process.memory_maps():
            private += area.anonymous
            files[area.path] = max(files[area.path], area.rss - area.anonymous)
    return (private + files.total()) / 1e6


def released_mb(process: psutil.Process) -> float:
    """How far it is below its highest RSS."""
    status = dict(line.split(":") for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
    return (int(status["VmHWM"].split()[0]) - int(status["VmRSS"].split()[0])) * 1024 / 1e6


def idle_pct(family: list[psutil.Process], client: Client) -> float:
    def cpu_s() -> float:
        threads = [task for process in family for task in Path(f"/proc/{process.pid}/task").iterdir()]
        return sum(int((task / "schedstat").read_text().split()[0]) for task in threads) / 1e9

    time.sleep(5)
    before = cpu_s()
    for _ in range(IDLE_S // 10):
        client.publish("house/bay-1", json.dumps({"temperature": 24, "humidity": 65}))
        time.sleep(10)
    return 100 * (cpu_s() - before) / IDLE_S


def run(here: Site, size: tuple[int, int], promised: bool) -> None:
    here.draw(size)
    here.broker.start()
    heard = list[Heard]()
    client = here.subscribe(["stomata/+/+/reading"], heard.append)
    (here.folder / "urls").write_text((webhook := Webhook()).url)
    agent = here.agent(extra='[notify]\nurls_file = "urls"\n').start()
    eventually(lambda: heard, 120)
    family = [agent.process, *agent.process.children(recursive=True)]
    for number in range(1, CAPTURES):
        agent.browse()
        client.publish("stomata/bay-1/command", json.dumps({"action": "capture"}))
        eventually(lambda number=number: len(heard) > number, 120)
    assert {payload["status"] for _, _, payload in heard} == {"ok"}

    if promised:
        print(f"idle: {(idle := idle_pct(family, client)):.2f}% of a core")
    peak = (held := alone_mb(family)) + sum(map(released_mb, family))
    print(f"{size[0]}×{size[1]}, {heard[-1].payload['total']} stomata: PSS {held:.0f} MB, at most {peak:.0f} MB")
    webhook.answers.clear()  # so that the sender stays to be measured
    client.publish("stomata/bay-1/command", json.dumps({"action": "test_alert"}))
    eventually(lambda: webhook.attempts, 120)
    sending = alone_mb([agent.process, *agent.process.children(recursive=True)])
    webhook.close()
    print(f"while a notification is sent: PSS {sending:.0f} MB")
    assert not promised or (max(peak, sending) <= 250 and idle < 0.5)


if __name__ == "__main__":
    with site() as scratch:
        run(scratch, (1248, 928), promised=True)
    with site() as scratch:
        run(scratch, (2592, 1944), promised=False)
