"""Notices another device that publishes under our id."""

import json
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from agent.core.part import Dispatcher, Part
from agent.mqtt.connection import Message
from agent.mqtt.link import Link


class DuplicateDetector(Part):
    """Each run signs its `health` messages. Clones of one card also share a client id, so the broker never has both
    connected: they know each other only by the retained message that they find on reconnecting."""

    def __init__(self, loop: Dispatcher, link: Link, found: Callable[[], None]) -> None:
        self._loop, self._found = loop, found
        self._run = uuid4().hex[:12]
        self._left_by_last_run: bytes | None = None
        link.subscribe(link.topic("health"), self._received)

    def health(self) -> dict[str, Any]:
        return {"run_id": self._run}

    def _received(self, message: Message) -> None:
        if self._left_by_last_run is None:
            self._left_by_last_run = message.payload if message.retained else b""
        try:
            run = json.loads(message.payload)["run_id"]
        except (ValueError, LookupError, TypeError, RecursionError):
            return
        if run != self._run and message.payload != self._left_by_last_run:
            self._loop.submit(self._found)
