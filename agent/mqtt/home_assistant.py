"""Announces the device to Home Assistant, and keeps its entities fed."""

from contextlib import suppress
from math import inf

from agent.config import Config
from agent.core.clock import Clock
from agent.core.part import Dispatcher, Part
from agent.core.reading import Reading
from agent.mqtt.connection import Message
from agent.mqtt.discovery import device_config, display_topic
from agent.mqtt.link import Link
from agent.storage.pictures import MB, annotated

SUBSCRIBES_WITHIN_S = 5.0  # Home Assistant, after it has read the announcement
PICTURE_EVERY_S = 20.0  # so that a fast schedule cannot crowd the link
MAX_PICTURE_BYTES = 4 * MB


class HomeAssistant(Part):
    def __init__(self, config: Config, loop: Dispatcher, clock: Clock, link: Link, longest_gap_s: float) -> None:
        self._config, self._loop, self._clock, self._link = config, loop, clock, link
        self._longest_gap_s = longest_gap_s
        self._latest: dict[str, tuple[Reading, float]] = {}
        self._pictures_due: set[str] = set()
        self._picture_at = -inf
        self._repeat_at = inf
        link.subscribe(f"{config.mqtt.discovery_prefix}/status", self._received)

    def on_connect(self) -> None:
        device, cameras = self._config.device_id, [camera.id for camera in self._config.cameras]
        topic = f"{self._config.mqtt.discovery_prefix}/device/stomata-{device}/config"
        self._link.publish(topic, device_config(device, cameras, self._longest_gap_s), retain=True)
        self._repeat_at = self._clock.monotonic() + SUBSCRIBES_WITHIN_S

    def on_reading(self, reading: Reading) -> None:
        self._latest[reading.camera] = reading, self._clock.monotonic()
        self._pictures_due.add(reading.camera)
        self._show(reading)

    def tick(self) -> None:
        now = self._clock.monotonic()
        if now >= self._repeat_at:
            self._repeat_at = inf
            for reading, at in self._latest.values():
                if now - at <= self._longest_gap_s:
                    self._show(reading)
        if self._pictures_due and self._link.connected and self._repeat_at == inf and now >= self._picture_at:
            self._picture_at = now + PICTURE_EVERY_S
            while self._pictures_due:
                self._show_picture(self._latest[self._pictures_due.pop()][0])

    def _show(self, reading: Reading) -> None:
        self._link.publish(display_topic(reading.device, reading.camera, "reading"), reading.to_dict())

    def _show_picture(self, reading: Reading) -> None:
        if reading.picture:
            with suppress(OSError):  # a faulty capture has no annotated copy
                if len(jpeg := annotated(self._config.data_dir / reading.picture).read_bytes()) <= MAX_PICTURE_BYTES:
                    self._link.publish(display_topic(reading.device, reading.camera, "picture"), jpeg)

    def _restarted(self) -> None:
        self.on_connect()
        self._pictures_due = set(self._latest)

    def _received(self, message: Message) -> None:
        if message.payload == b"online" and not message.retained:
            self._loop.submit(self._restarted)
