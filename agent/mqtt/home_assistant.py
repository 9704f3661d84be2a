"""Announces the device to Home Assistant, and keeps its entities fed."""

import io
from contextlib import suppress
from math import inf
from pathlib import Path

from agent.config import Config
from agent.core.clock import Clock
from agent.core.part import Dispatcher, Part
from agent.core.reading import Reading
from agent.mqtt.announcer import Announcer
from agent.mqtt.connection import Message
from agent.mqtt.discovery import display_topic
from agent.mqtt.link import Link
from agent.storage.pictures import annotated
from agent.storage.store import History

SUBSCRIBES_WITHIN_S = 5.0  # Home Assistant, after it has read the announcement
PICTURE_EVERY_S = 20.0  # so that a fast schedule cannot crowd the link
PICTURE_BYTES = 100_000  # AWS IoT takes 128 KiB
PICTURE_PX, SMALLEST_PX = 1024, 96
HANGS_UP_WITHIN_S = 15.0  # a broker that finds a picture too large; this allows for connecting again
SMALLER_FOR_S = 86_400.0


class HomeAssistant(Part):
    def __init__(
        self, config: Config, loop: Dispatcher, clock: Clock, history: History, link: Link, longest_gap_s: float
    ) -> None:
        self._config, self._loop, self._clock, self._link = config, loop, clock, link
        self._announcer, self._longest_gap_s = Announcer(config, history, link, longest_gap_s), longest_gap_s
        self._latest: dict[str, tuple[Reading, float]] = {}
        self._pictures_due: set[str] = set()
        self._picture_at = -inf
        self._repeat_at = inf
        self._last_picture = 0, -inf  # its size, and when it was sent
        self._guessed_limit = 0, -inf  # in bytes, and until when it holds
        link.subscribe(f"{config.mqtt.discovery_prefix}/status", self._received)

    def on_connect(self) -> None:
        """Over MQTT 3.1.1 a broker states no limit, and the only sign of one is that it hangs up."""
        now, (size, sent_at) = self._clock.monotonic(), self._last_picture
        if now - sent_at < HANGS_UP_WITHIN_S:
            self._guessed_limit = size // 2, now + SMALLER_FOR_S
        self._announce()

    def _announce(self) -> None:
        self._repeat_at = self._clock.monotonic() + SUBSCRIBES_WITHIN_S
        self._announcer.announce()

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
        if not reading.picture:
            return
        now, topic = self._clock.monotonic(), display_topic(reading.device, reading.camera, "picture")
        guess, until = self._guessed_limit
        room = min(guess if now < until else PICTURE_BYTES, self._link.room_on(topic))
        with suppress(OSError):  # a faulty capture has no annotated copy
            if jpeg := _shrunk(annotated(self._config.data_dir / reading.picture), room):
                self._link.publish(topic, jpeg)
                self._last_picture = len(jpeg), now

    def _restarted(self) -> None:
        self._announce()
        self._pictures_due = set(self._latest)

    def _received(self, message: Message) -> None:
        if message.payload == b"online" and not message.retained:
            self._loop.submit(self._restarted)


def _shrunk(file: Path, most_bytes: int) -> bytes | None:
    from PIL import Image

    with Image.open(file) as picture:
        side = PICTURE_PX
        while side >= SMALLEST_PX:
            picture.thumbnail((side, side), reducing_gap=1)  # which decodes a large JPEG at a fraction of its size
            picture.save(jpeg := io.BytesIO(), "JPEG", quality=75)
            if jpeg.tell() <= most_bytes:
                return jpeg.getvalue()
            side = max(picture.size) * 3 // 4
    return None
