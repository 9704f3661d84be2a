"""Times the page's views and `stomata history` on a year of four cameras, and weighs the daemon meanwhile.

Run from the repository's root: python -m benchmarks.page
"""

import compileall
import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path
from statistics import median

from agent.clock import Clock
from agent.history.store import History
from tests.support import eventually
from tests.support.browser import Browser
from tests.support.client import Client
from tests.support.season import STOMATA, fill_season

CAMERAS = [f"leaf-{n}" for n in range(1, 5)]
COMMAND = str(Path(sys.executable).with_name("stomata"))
QUERIES = ["", "--since 24h", "--camera leaf-1 --since 7d --csv", "--by day", "--by hour", "--csv"]
RUNS = 5
RANGES = [(2, "week"), (3, "season")]
# Resolves when the selector matches, and the browser has painted.
AWAIT = """
const [selector, done] = arguments;
const look = () => requestAnimationFrame(() => (document.querySelector(selector) ? done(performance.now()) : look()));
look();"""
VIEWS = {"now": ".now .picture rect", "history": ".chart canvas", "teach": ".crop img", "setup": ".setup .facts"}


def fill(folder: Path) -> None:
    history = History(folder / "history.db", Clock())
    fill_season(history, datetime.now(timezone.utc), 365, CAMERAS)
    with history.transaction() as connection:
        connection.exec_driver_sql(f"""
            WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {STOMATA})
            INSERT INTO stoma SELECT seq, i, 40 * i, 0, 40 * i + 40, 30, 0.9, 'mopen', 0.2, i FROM reading CROSS JOIN n
        """)
    history.close()


def configure(folder: Path) -> tuple[Path, str]:
    with socket.create_server(("127.0.0.1", 0)) as web, socket.create_server(("127.0.0.1", 0)) as no_broker:
        port, broker_port = web.getsockname()[1], no_broker.getsockname()[1]
    cameras = "".join(f'[[cameras]]\nid = "{name}"\nsource = "leaf.jpg"\n' for name in CAMERAS)
    (folder / "config.toml").write_text(
        f'device_id = "a"\ndata_dir = "."\ntimezone = "Europe/Amsterdam"\n{cameras}'
        f'[mqtt]\nhost = "127.0.0.1"\nport = {broker_port}\n[web]\nport = {port}\n'
    )
    draw = "import cv2, agent.simulation.leaf as l; cv2.imwrite('leaf.jpg', l.Leaf().photograph(0.6))"
    subprocess.run([sys.executable, "-c", draw], cwd=folder, check=True)
    return folder / "config.toml", f"http://127.0.0.1:{port}/"


def report(name: str, job: Callable[..., object], *arguments: object) -> None:
    times, before = [], sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for _ in range(RUNS):
        began = time.perf_counter()
        job(*arguments)
        times.append(time.perf_counter() - began)
    cpu = (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) / RUNS
    print(f"{name:58} median {median(times):.3f} s" + f", {cpu:.2f} s of CPU" * bool(cpu), flush=True)


def time_api(page: Client) -> None:
    reading = page.get("now")["cameras"][0]["reading"]["id"]
    for path in [
        "now",
        *(f"cameras/leaf-1/history?range={name}" for name in ("day", "week", "season")),
        f"readings/{reading}",
        f"readings/{reading}/tracks/1",
        "cameras/leaf-1/to-label",
        "teaching",
    ]:
        report(f"/api/{path.replace(reading, 'ID')}", page.get, path)
    report("a crop", page.ask, f"/api/readings/{reading}/picture.jpg?box=100,100,160,140")
    report("/metrics", page.ask, "/metrics")
    report("a preview", lambda: page.act("cameras/leaf-1/preview", begin=True))


def time_views(url: str) -> None:
    browser = Browser()

    def choose(control: str, shown: str) -> float:
        began = browser.driver.execute_script(
            "document.querySelector(arguments[0]).click(); return performance.now()", control
        )
        return browser.driver.execute_async_script(AWAIT, shown) - began

    try:
        for view, shown in VIEWS.items():
            times = []
            for _ in range(RUNS):
                browser.open(f"{url}#{view}")
                times.append(browser.driver.execute_async_script(AWAIT, shown))
            print(f"Chromium loads and draws {view:33} median {median(times) / 1000:.3f} s", flush=True)
        rounds = [[choose(f"nav [href='#{view}']", shown) for view, shown in VIEWS.items()] for _ in range(RUNS)]
        for view, times in zip(VIEWS, zip(*rounds, strict=True), strict=True):
            print(f"Chromium turns to {view:40} median {median(times) / 1000:.3f} s")
        browser.open(f"{url}#history")
        browser.one(".chart canvas")
        rounds = [
            [choose(f"[aria-label=Range] :nth-child({n})", f"[data-range={name}]") for n, name in RANGES]
            for _ in range(RUNS)
        ]
        for (_, name), times in zip(RANGES, zip(*rounds, strict=True), strict=True):
            print(f"Chromium turns to a {name:38} median {median(times) / 1000:.3f} s")
    finally:
        browser.driver.quit()


def pss_mb(pid: int) -> float:
    """Of the process and its children."""
    own = next(line for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines() if line.startswith("Pss:"))
    children = [child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]
    return int(own.split()[1]) * 1024 / 1e6 + sum(pss_mb(int(child)) for child in children)


def answers(page: Client) -> bool:
    try:
        return len(page.get("now")["health"]["cameras"]) == len(CAMERAS)
    except ConnectionError:
        return False


def ask_history(config: Path, query: str) -> None:
    command = [COMMAND, "history", "--config", str(config), *query.split()]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def main(folder: Path) -> None:
    compileall.compile_dir("agent", quiet=1)  # as an installed copy is
    fill(folder)
    config, url = configure(folder)
    daemon = subprocess.Popen([COMMAND, "run", "--config", config], stderr=subprocess.DEVNULL)
    try:
        page = Client(url)
        eventually(lambda: answers(page), 120)
        time_api(page)
        time_views(url)
        print(f"The daemon and its worker now take {pss_mb(daemon.pid):.0f} MB (PSS)")
        for query in QUERIES:
            report(f"stomata history {query}", ask_history, config, query)
        print(f"Load: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    finally:
        daemon.terminate()
        daemon.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
