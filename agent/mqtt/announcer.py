"""Tells Home Assistant what the device is, and takes back what it no longer is."""

from dataclasses import dataclass

from agent.config import Config
from agent.mqtt.connection import Message
from agent.mqtt.discovery import device_config
from agent.mqtt.link import Link
from agent.storage.store import History


@dataclass(frozen=True)
class Announced:
    device: str
    topic: str
    platforms: dict[str, str]  # of each component


class Announcer:
    def __init__(self, config: Config, history: History, link: Link, longest_gap_s: float) -> None:
        self._link, device = link, config.device_id
        self._message = device_config(device, [camera.id for camera in config.cameras], longest_gap_s)
        platforms = {key: part["platform"] for key, part in self._message["components"].items()}
        self._present = Announced(device, f"{config.mqtt.discovery_prefix}/device/stomata-{device}/config", platforms)
        self._saved = history.saved("announced", Announced)
        self._earlier = self._saved.load() or self._present
        self._old_name_topic = None
        if self._earlier.device != device:
            self._old_name_topic = self._earlier.topic
            link.subscribe(f"stomata/{self._earlier.device}/status", self._heard_of_old_name, once=True)

    def announce(self) -> None:
        earlier, present = self._earlier, self._present
        if earlier.topic == present.topic:
            # An entity that is merely left out stays. One with nothing but its platform goes.
            gone = {key: {"platform": kind} for key, kind in earlier.platforms.items() if key not in present.platforms}
            if gone:
                self._link.publish(present.topic, self._message | {"components": self._message["components"] | gone})
        elif earlier.device == present.device:
            self._link.publish(earlier.topic, b"", retain=True)
        self._link.publish(present.topic, self._message, retain=True)
        self._earlier = present
        self._saved.save(present)

    def _heard_of_old_name(self, status: Message) -> None:
        """If the old name is online, this device is a copy of another's card, and the entry is that other's."""
        topic, self._old_name_topic = self._old_name_topic, None
        if topic and status.payload == b"offline":
            self._link.publish(topic, b"", retain=True)
