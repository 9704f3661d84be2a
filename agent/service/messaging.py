"""Joins the broker link to the loop."""

import logging
from collections.abc import Collection
from operator import methodcaller
from typing import Any

from agent.command import Command
from agent.errors import StomataError
from agent.mqtt.connection import Message
from agent.mqtt.link import Link
from agent.reading import Reading
from agent.service.loop import Loop, Part

log = logging.getLogger(__name__)


class Messaging(Part):
    def __init__(self, loop: Loop, link: Link, cameras: Collection[str]) -> None:
        self._loop, self._link, self._cameras = loop, link, cameras
        link.on_connect = self._connected
        link.subscribe(link.topic("command"), self._received)

    def start(self) -> None:
        self._link.start()

    def on_reading(self, reading: Reading) -> None:
        self._link.flush()

    def health(self) -> dict[str, Any]:
        return {"mqtt_problem": self._link.problem}

    def stop(self) -> None:
        self._link.stop()

    def obey(self, command: Command) -> None:
        """From any thread."""
        if command.camera is not None and command.camera not in self._cameras:
            raise StomataError(f"there is no camera {command.camera!r}, only {', '.join(self._cameras)}")
        log.info("Command: %s, for %s", command.action, command.camera or "all cameras")
        self._loop.submit(lambda: self._loop.each(methodcaller("on_command", command)))

    def _connected(self) -> None:
        self._loop.submit(lambda: self._loop.each(methodcaller("on_connect")))

    def _received(self, message: Message) -> None:
        try:
            if message.retained:
                raise StomataError("it is retained, and would act again at every connection")
            if message.payload:  # an empty one only clears a retained message
                self.obey(Command.parse(message.payload))
        except StomataError as error:
            log.warning("Ignored a command: %s", error)
