"""One fast day."""

from datetime import datetime, time, timedelta
from pathlib import Path

from agent.clock import Clock, FastClock
from agent.config import Config
from agent.daemon import Daemon
from agent.demo.broker import HOST
from agent.service.loop import Part

DAY = timedelta(days=1)


def demo_daemon(data_dir: Path, port: int, source: str, seconds: float) -> Daemon:
    """A daemon that lives today from midnight to midnight, idling for about `seconds` in all, and then stops."""
    config = Config.model_validate(
        {
            "device_id": "demo",
            "data_dir": data_dir,
            "cameras": [{"id": "leaf-1", "source": source}],
            "schedule": {"every": "30m"},
            "storage": {"min_free_mb": 0},
            "mqtt": {"host": HOST, "port": port, "protocol": "3.1.1"},
        }
    )
    midnight = datetime.combine(datetime.now(config.zone), time(), config.zone)
    clock = FastClock(midnight, speed=DAY.total_seconds() / seconds, stride_s=300)
    daemon = Daemon(config, clock)
    daemon.loop.parts.append(_Nightfall(daemon, clock))
    return daemon


class _Nightfall(Part):
    def __init__(self, daemon: Daemon, clock: Clock) -> None:
        self._daemon, self._clock = daemon, clock

    def tick(self) -> None:
        if self._clock.monotonic() >= DAY.total_seconds():
            self._daemon.stop()
