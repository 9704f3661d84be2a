"""`stomata run`"""

import signal
from collections.abc import Callable
from typing import NoReturn

from agent.cli.options import DEFAULT_CONFIG, ConfigFile


def run(config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Measure on schedule, store the readings and publish them, until stopped."""
    on_stop_signal(exit_quietly)
    import logging
    import os

    from agent.daemon.service import Service

    stamp = "" if "JOURNAL_STREAM" in os.environ else "%(asctime)s "
    logging.basicConfig(format=f"{stamp}%(levelname)s %(message)s")
    logging.getLogger("agent").setLevel(logging.INFO)
    service = Service(config)
    on_stop_signal(service.stop)
    service.run()


def on_stop_signal(stop: Callable[[], None]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop())


def exit_quietly() -> NoReturn:
    raise SystemExit(0)
