"""The retained `health` message."""

from contextlib import suppress
from importlib.metadata import version
from math import inf
from operator import methodcaller
from pathlib import Path
from typing import Any

from agent.core.clock import Clock, timestamp
from agent.core.part import Part
from agent.daemon.loop import Loop
from agent.mqtt.link import Link
from agent.storage.outbox import Outbox
from agent.storage.pictures import MB, Pictures

EVERY_S = 60.0


class Health(Part):
    """Sent on connecting, when what the parts report changes, and every minute."""

    def __init__(
        self, device_id: str, loop: Loop, clock: Clock, link: Link, outbox: Outbox, pictures: Pictures
    ) -> None:
        self._loop, self._clock, self._link, self._outbox, self._pictures = loop, clock, link, outbox, pictures
        self._identity = {"schema": 1, "device": device_id, "version": version("stomata-agent")}
        self._started = clock.monotonic()
        self._due = -inf
        self._last_sent: dict[str, Any] = {}

    def report(self) -> dict[str, Any]:
        return {
            **self._identity,
            "at": timestamp(self._clock.now()),
            "uptime_s": round(self._clock.monotonic() - self._started),
            **self._of_parts(),
            "outbox_depth": self._outbox.depth(),
            "disk_free_mb": self._pictures.free_bytes() // MB,
            "pictures_mb": self._pictures.bytes // MB,
            "temperatures_c": temperatures(),
        }

    def tick(self) -> None:
        if not self._link.connected:
            return
        now, parts = self._clock.monotonic(), self._of_parts()
        if now >= self._due or parts != self._last_sent:
            self._due, self._last_sent = now + EVERY_S, parts
            self._link.publish(self._link.topic("health"), self.report(), retain=True)

    def on_connect(self) -> None:
        self._due = -inf

    def _of_parts(self) -> dict[str, Any]:
        parts = {key: value for keys in self._loop.each(methodcaller("health")) for key, value in keys.items()}
        return parts | {"mqtt_problem": self._link.problem}


def temperatures(root: Path = Path("/sys/class/thermal")) -> dict[str, float]:
    """By the zones' names, since their numbers differ between boards."""
    found = {}
    for zone in sorted(root.glob("thermal_zone*")):
        with suppress(OSError, TypeError, ValueError):  # an Orin's dead zones raise TypeError, or read −256 °C
            if -60 < (celsius := int((zone / "temp").read_text()) / 1000) < 200:
                found[(zone / "type").read_text().strip()] = round(celsius, 1)
    return found
