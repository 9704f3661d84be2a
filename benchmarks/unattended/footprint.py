"""The memory of the daemon and its worker on the CPU, and what they cost while idle."""

import json
import time
from pathlib import Path

from benchmarks.unattended.site import Heard, Site, pss_mb, site
from tests.support import eventually

CAPTURES, IDLE_S = 30, 60


def run(here: Site, size: tuple[int, int], stoma_px: int) -> tuple[float, float]:
    here.draw(size, stoma_px=stoma_px)
    here.broker.start()
    heard = list[Heard]()
    client = here.subscribe(["stomata/+/+/reading"], heard.append)
    agent = here.agent().start()
    eventually(lambda: heard, 120)
    family = [agent.process, *agent.process.children(recursive=True)]
    peak = 0.0
    for number in range(1, CAPTURES):
        agent.browse()
        client.publish("stomata/bay-1/command", json.dumps({"action": "capture"}))
        while len(heard) <= number:
            peak = max(peak, sum(map(pss_mb, family)))
            time.sleep(0.005)
    assert {payload["status"] for _, _, payload in heard} == {"ok"}

    def cpu_s() -> float:
        threads = [task for process in family for task in Path(f"/proc/{process.pid}/task").iterdir()]
        return sum(int((task / "schedstat").read_text().split()[0]) for task in threads) / 1e9

    time.sleep(5)
    before = cpu_s()
    for _ in range(IDLE_S // 10):
        client.publish("house/bay-1", json.dumps({"temperature": 24, "humidity": 65}))
        time.sleep(10)
    idle_pct = 100 * (cpu_s() - before) / IDLE_S
    held = " + ".join(f"{pss_mb(process):.0f}" for process in family)
    # PSS falls when other programs map the same libraries; RSS, which counts them twice, does not.
    rss = sum(process.memory_info().rss for process in family) / 1e6
    print(f"{size[0]}×{size[1]}, {heard[-1].payload['total']} stomata: PSS {held} MB at rest (RSS {rss:.0f} MB),")
    print(f"  {peak:.0f} MB at the peak; idle {idle_pct:.2f}% of a core")
    return peak, idle_pct


if __name__ == "__main__":
    with site() as scratch:
        peak_mb, idle = run(scratch, (1248, 928), 64)
    with site() as scratch:
        run(scratch, (2592, 1944), 64)
    assert peak_mb <= 250 and idle < 0.5
