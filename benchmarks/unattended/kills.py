"""SIGKILLs a busy daemon 200 times, while a persistent broker is stopped and started."""

import json
import random
import sys
import time
from collections import Counter
from typing import Any

from agent.core.clock import parse_timestamp
from agent.daemon.recorder import MIN_FRESH_S
from benchmarks.unattended.site import SMALL, Agent, Heard, Site, site
from tests.support import eventually

CAPTURE = json.dumps({"action": "capture"})
TOPICS = [f"stomata/bay-1/{name}" for name in ("+/reading", "+/backlog", "advice")]


def switch_broker(here: Site) -> None:
    if here.broker.process and here.broker.process.poll() is None:
        here.broker.process.terminate()  # it saves its queues as it stops
        here.broker.process.wait()
    else:
        here.broker.start("persistence true", f"persistence_location {here.folder}/", "max_queued_messages 0")


def await_a_reading(agent: Agent) -> None:
    with agent.config.with_suffix(".log").open() as log:
        log.read()
        eventually(lambda: " INFO leaf-" in log.read(), 120)


def run(here: Site, kills: int) -> None:
    rng, logged, live = random.Random(0), list[Heard](), list[Heard]()
    here.draw(SMALL)
    switch_broker(here)
    here.subscribe(TOPICS[:2], logged.append, session="logger")
    controller = here.subscribe(TOPICS, live.append)
    agent = here.agent(cameras=2, every="1s")
    tally: Counter[str] = Counter()
    for kill in range(kills):
        agent.start()
        if rng.random() < 0.2:
            time.sleep(rng.uniform(0, 1.5))
            tally["kills within 1.5 s of the start"] += 1
        else:
            await_a_reading(agent)
            if kill % 70 == 25:  # an outage that the daemon lives through, long enough to make readings late
                if here.broker.process.poll() is None:
                    switch_broker(here)
                time.sleep(MIN_FRESH_S + 5)
                switch_broker(here)
                eventually(lambda: agent.sql("SELECT count(*) FROM outbox")[0][0] < 5, 120)
                tally["long outages"] += 1
            if rng.random() < (0.2 if here.broker.process.poll() is None else 0.5):
                switch_broker(here)
                tally["broker stops and starts"] += 1
            until = time.monotonic() + rng.uniform(0, 0.5)
            while time.monotonic() < until:
                controller.publish("stomata/bay-1/command", CAPTURE)  # so that it is nearly always at work
                time.sleep(0.01)
        assert agent.process.poll() is None, "the daemon stopped by itself"
        agent.kill()

    if here.broker.process.poll() is not None:
        switch_broker(here)
    agent.start()
    await_a_reading(agent)
    controller.publish("stomata/bay-1/command", json.dumps({"action": "pause"}), qos=1)
    eventually(lambda: agent.sql("SELECT count(*) FROM events WHERE kind = 'pause'") == [(2,)])
    time.sleep(3)
    eventually(lambda: agent.sql("SELECT count(*) FROM outbox") == [(0,)], 120)
    agent.stop()
    time.sleep(2)
    print(f"{kills} kills; {', '.join(f'{count} {what}' for what, count in tally.items())}")
    judge(agent, logged, live)


def judge(agent: Agent, logged: list[Heard], live: list[Heard]) -> None:
    stored = {row[0] for row in agent.sql("SELECT id FROM readings")}
    first: dict[tuple[str, str], dict[str, Any]] = {}
    differing = sum(first.setdefault((p["camera"], p["taken_at"]), p) != p for _, _, p in logged)
    arrived = {payload["id"] for _, _, payload in logged}
    ages = [at - parse_timestamp(p["taken_at"]).timestamp() for at, topic, p in live if topic.endswith("/reading")]
    advice_ages = [
        at - parse_timestamp(p["expires_at"]).timestamp() + p["valid_for_s"]
        for at, topic, p in live
        if topic.endswith("/advice")
    ]
    integrity = agent.sql("PRAGMA integrity_check")[0][0]
    torn = agent.sql("SELECT id FROM reading WHERE total != (SELECT count(*) FROM stoma WHERE reading_seq = seq)")
    print(f"integrity {integrity}; {len(stored)} readings stored, {len(torn)} without all their stomata")
    print(f"{len(stored - arrived)} never arrived, {len(arrived - stored)} arrived but were not stored")
    print(f"{sum(topic.endswith('/backlog') for _, topic, _ in logged)} came as backlog")
    print(f"{len(logged) - len(arrived)} duplicates, {differing} of them different from the first")
    print(f"oldest of {len(ages)} on `reading`: {max(ages):.1f} s")
    print(f"oldest of {len(advice_ages)} on `advice`: {max(advice_ages):.1f} s")
    assert integrity == "ok" and not list(agent.data_dir.glob("damaged-*"))
    assert stored == arrived and not torn and not differing
    assert max(ages + advice_ages) < MIN_FRESH_S + 1


if __name__ == "__main__":
    with site() as scratch:
        run(scratch, int(sys.argv[1]) if sys.argv[1:] else 200)
