"""Times all that reads the history, on years of four cameras: commands, the manual's SQL, the start and the page."""

import sys
import time

import psutil

from benchmarks import page
from benchmarks.timing import row, stomata, timed
from benchmarks.unattended.site import Agent, Site, site
from benchmarks.years import CAMERAS, fill_years
from tests.support import eventually
from tests.support.client import Client
from tests.support.manual import examples

QUERIES = [
    *("", "--since 24h", "--camera leaf-1 --since 7d --csv", "--by day --last 28"),
    *("--by day", "--by hour", "--csv", "--json"),
]


def run(here: Site, years: int) -> None:
    here.draw((1248, 928))
    here.broker.start()
    agent = here.agent(cameras=len(CAMERAS))
    agent.data_dir.mkdir()
    fill_years(database := agent.data_dir / "history.db", years)
    [(readings,)] = agent.sql("SELECT count(*) FROM reading")
    print(f"{readings:,} readings in {database.stat().st_size / 1e6:,.0f} MB", flush=True)

    began = time.perf_counter()
    agent.start()
    eventually(lambda: agent.sql("SELECT max(seq) FROM reading") > [(readings,)], 600)
    row("From starting the daemon to its first reading", time.perf_counter() - began)
    eventually(lambda: is_idle(agent.process), 600)
    row("Until it has also checked the database", time.perf_counter() - began)

    time_commands(agent)
    url = f"http://127.0.0.1:{agent.web_port}/"
    page.time_api(Client(url))
    page.time_views(url)


def is_idle(process: psutil.Process) -> bool:
    return process.cpu_percent(0.3) < 10


def time_commands(agent: Agent) -> None:
    config = "--config", agent.config
    for query in QUERIES:
        row(f"`{f'stomata history {query}'.strip()}`", timed(stomata, "history", *config, *query.split()))
    row("The slowest SQL example", max(timed(agent.sql, example.text) for example in examples("sql")))
    row("`stomata backup`", timed(stomata, "backup", agent.config.parent, *config, runs=1))
    row("`stomata doctor`", timed(stomata, "doctor", *config, runs=1))


if __name__ == "__main__":
    with site() as scratch:
        run(scratch, int(sys.argv[1]) if sys.argv[1:] else 1)
