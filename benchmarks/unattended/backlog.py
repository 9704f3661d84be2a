"""Delivers 30 days of four cameras while the daemon goes on measuring every second."""

import time
from contextlib import closing
from datetime import timedelta
from statistics import median

from agent.core.clock import Clock, parse_timestamp
from agent.storage.store import History
from benchmarks.unattended.site import SMALL, Heard, Site, pss_mb, site
from tests.support import eventually
from tests.support.readings import make_reading

CAPTURES, CAMERAS = 30 * 144, 4


def run(here: Site) -> None:
    here.draw(SMALL)
    agent, clock, heard = here.agent(cameras=CAMERAS, every="1s"), Clock(), list[Heard]()
    agent.data_dir.mkdir()
    with closing(History(agent.data_dir / "history.db", clock)) as history, history.transaction():
        for ago in range(CAPTURES, 0, -1):
            for camera in range(CAMERAS):
                taken_at = clock.now() - ago * timedelta(minutes=10)
                history.add_reading(make_reading(camera=f"leaf-{camera + 1}", taken_at=taken_at), [], 0)
    late = {row[0] for row in agent.sql("SELECT id FROM readings")}
    agent.start()
    eventually(lambda: agent.sql("SELECT max(seq) FROM reading")[0][0] > len(late) + CAMERAS, 120)

    agent.process.suspend()  # until someone listens
    here.broker.start("max_queued_messages 0")
    here.subscribe(["stomata/+/+/reading", "stomata/+/+/backlog"], heard.append)
    memory = [pss_mb(agent.process)]
    agent.process.resume()
    began = eventually(lambda: heard)[0].at
    while agent.sql("SELECT count(*) FROM (SELECT 1 FROM outbox LIMIT 10)") == [(10,)]:
        assert time.time() - began < 300
        memory.append(pss_mb(agent.process))
        time.sleep(0.2)
    time.sleep(10)
    ended = max(at for at, _, payload in heard if payload["id"] in late)
    taken = [(parse_timestamp(p["taken_at"]).timestamp(), at) for at, topic, p in heard if topic.endswith("/reading")]
    during = [at - moment for moment, at in taken if began < moment < ended]
    after = [at - moment for moment, at in taken if moment > ended]

    print(f"{len(late)} readings in {ended - began:.1f} s; the daemon's PSS {memory[0]:.0f} to {max(memory):.0f} MB")
    for name, delays in {"meanwhile": during, "afterwards": after}.items():
        print(f"capture to subscriber, {len(delays)} {name}: median {median(delays):.3f} s, most {max(delays):.3f} s")
    assert late <= {payload["id"] for _, topic, payload in heard if topic.endswith("/backlog")}
    assert ended - began < 60 and max(memory) - memory[0] < 10 and max(during) < 1


if __name__ == "__main__":
    with site() as scratch:
        run(scratch)
