"""One fast summer day."""

from datetime import datetime, timedelta, timezone
from pathlib import Path

from agent.config import Config
from agent.core.clock import FastClock
from agent.core.part import Part
from agent.core.reading import Reading
from agent.daemon.wiring import Daemon
from agent.simulation.demo.broker import HOST
from agent.simulation.demo.house import CLIMATE_TOPIC, House
from agent.simulation.demo.posing import PosingProcess
from agent.simulation.plant import Plant
from agent.simulation.weather import LATITUDE, LONGITUDE, START

BEFORE_DAWN = datetime.fromtimestamp(START, timezone.utc) + timedelta(hours=4)
DAY = timedelta(hours=16.5)
PLANT_SEED = 1


def demo_daemon(data_dir: Path, port: int, source: str, seconds: float, stay: bool = False) -> Daemon:
    """A daemon that lives from before dawn until after dusk, idling for about `seconds` in all, and then stops.

    With `stay` it goes on at the real pace instead.
    """
    config = Config.model_validate(
        {
            "device_id": "demo",
            "data_dir": data_dir,
            "timezone": "UTC",
            "cameras": [{"id": "leaf-1", "source": source}],
            "schedule": {"every": "15m"},
            "storage": {"min_free_mb": 0},
            "mqtt": {"host": HOST, "port": port, "protocol": "3.1.1"},
            "web": {"port": 0},
            "house": {"latitude": LATITUDE, "longitude": LONGITUDE},
            "advice": {"mode": "advise"},
            "climate": {
                "temperature": {"topic": CLIMATE_TOPIC},
                "humidity": {"topic": CLIMATE_TOPIC},
                "light": {"topic": CLIMATE_TOPIC, "path": "par", "unit": "umol"},
            },
        }
    )
    clock = FastClock(BEFORE_DAWN, speed=DAY.total_seconds() / seconds, stride_s=150)
    plant = Plant(PLANT_SEED, "jarvis")
    daemon = Daemon(config, clock, PosingProcess(lambda: plant.open_fraction))
    daemon.loop.parts += [House(daemon, clock, port, plant), _Nightfall(daemon, clock, stay)]
    if config.cameras[0].simulated:
        daemon.loop.parts.append(_GrantedTrust(daemon))
    return daemon


class _GrantedTrust(Part):
    """Earning it takes two days, and the demo has one."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon, self._granted = daemon, False

    def on_reading(self, reading: Reading) -> None:
        if reading.model_hash and not self._granted:
            self._daemon.advising.check_labels(reading.camera, reading.model_hash, passed=True)
            self._granted = True


class _Nightfall(Part):
    def __init__(self, daemon: Daemon, clock: FastClock, stay: bool) -> None:
        self._daemon, self._clock, self._stay = daemon, clock, stay

    def tick(self) -> None:
        if self._clock.monotonic() < DAY.total_seconds():
            return
        if self._stay:
            self._clock.speed = 1
        else:
            self._daemon.stop()
