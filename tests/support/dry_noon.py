"""A real agent that hurries through a calm morning to a dry noon, and then advises in real time until it is killed.

Run as: python -m tests.support.dry_noon DATA_DIR PORT
"""

import sys
from datetime import datetime, timezone

from agent.config import Config
from agent.core.clock import FastClock
from agent.core.part import Part
from agent.daemon.wiring import Daemon
from agent.simulation.demo.posing import PosingProcess

CALM, DRY = {"temperature": 23, "humidity": 70}, {"temperature": 29, "humidity": 45}


class Morning(Part):
    def __init__(self, daemon, clock):
        self.daemon, self.clock, self.air = daemon, clock, None

    def on_reading(self, reading):
        self.daemon.advising.check_labels(reading.camera, reading.model_hash, passed=True)

    def tick(self):
        air = DRY if self.clock.now().hour >= 11 else CALM
        if self.daemon.link.connected and air != self.air:
            self.air = air
            self.daemon.link.publish("agent/air", air)
        self.busy = self.daemon.sensors.climate.humidity_pct != air["humidity"]
        if self.daemon.advising.current.humidity_offset_pct == 16:
            self.clock.speed = 1


if __name__ == "__main__":
    sensor = {"topic": "agent/air", "max_age": "1d"}
    config = {
        "device_id": "bay-1",
        "data_dir": sys.argv[1],
        "cameras": [{"id": "leaf-1", "source": "simulated"}],
        "storage": {"min_free_mb": 0},
        "mqtt": {"host": "127.0.0.1", "port": int(sys.argv[2])},
        "web": {"port": 0},
        "house": {"latitude": 41, "longitude": 0},
        "advice": {"mode": "advise"},
        "climate": {"temperature": sensor, "humidity": sensor},
    }
    clock = FastClock(datetime(2027, 6, 1, 8, 30, tzinfo=timezone.utc))
    daemon = Daemon(Config.model_validate(config), clock, PosingProcess(lambda: 0.3 if clock.now().hour >= 11 else 0.9))
    daemon.loop.parts.append(Morning(daemon, clock))
    daemon.run()
