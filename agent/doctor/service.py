"""The systemd unit, and what the daemon has recorded."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from agent.config import Config
from agent.core.errors import StomataError
from agent.doctor.check import Check, fail, ok, warn
from agent.storage.readonly import DamagedHistory, check_integrity, open_read_only

USER = "stomata"
_STATE_DIRECTORY = "/var/lib/stomata"
_STATE = """SELECT (SELECT count(*) FROM reading), (SELECT count(*) FROM outbox),
    (SELECT value FROM state WHERE key = 'alerts')"""


def unit(config: Config) -> Iterator[Check]:
    if not shutil.which("systemctl"):
        return
    asked = ["systemctl", "show", "stomata", "--property=ActiveState,ReadWritePaths"]
    lines = subprocess.run(asked, capture_output=True, text=True).stdout.splitlines()
    if not (shown := dict(line.split("=", 1) for line in lines)):
        return
    writable = [Path(path.lstrip("-+")) for path in (_STATE_DIRECTORY, *shown.get("ReadWritePaths", "").split())]
    if not any(config.data_dir.is_relative_to(path) for path in writable):
        remedy = f"sudo systemctl edit stomata, and add ReadWritePaths={config.data_dir} under [Service]"
        yield fail("service", f"The unit may not write to {config.data_dir}", remedy)
    elif shown["ActiveState"] != "active":
        yield warn("service", shown["ActiveState"], "sudo systemctl enable --now stomata; journalctl -u stomata")
    else:
        yield ok("service", "running")


def history(config: Config) -> Iterator[Check]:
    try:
        if not config.database.exists():
            yield ok("history", "none yet")
            return
        with open_read_only(config.database) as connection:
            check_integrity(connection, config.database)
            readings, waiting, alerts = connection.execute(_STATE).fetchone()
    except DamagedHistory as error:
        yield fail("history", str(error), "The next start sets it aside and begins anew; or `stomata restore` a backup")
    except (StomataError, OSError) as error:
        yield fail("history", str(error), "Use `sudo stomata doctor`, with the release that the daemon runs")
    else:
        yield ok("history", f"{readings:,} readings; {waiting:,} messages wait for the broker")
        for alert in json.loads(alerts or "[]"):
            camera = f" ({alert['camera']})" if alert["camera"] else ""
            yield warn("alert", f"{alert['code']}{camera}: {alert['message']}", "See docs/mqtt.md or advice.md")
