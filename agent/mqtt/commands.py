"""Commands from MQTT and from the page."""

import logging
from collections.abc import Collection
from operator import methodcaller

from agent.core.command import Command
from agent.core.errors import StomataError
from agent.core.part import Dispatcher
from agent.mqtt.connection import Message
from agent.mqtt.link import Link

log = logging.getLogger(__name__)


class Commands:
    def __init__(self, loop: Dispatcher, link: Link, cameras: Collection[str]) -> None:
        self._loop, self._cameras = loop, cameras
        link.subscribe(link.topic("command"), self._received)

    def obey(self, command: Command) -> None:
        """From any thread."""
        if command.camera is not None and command.camera not in self._cameras:
            raise StomataError(f"there is no camera {command.camera!r}, only {', '.join(self._cameras)}")
        log.info("Command: %s, for %s", command.action, command.camera or "all cameras")
        self._loop.broadcast(methodcaller("on_command", command))

    def _received(self, message: Message) -> None:
        try:
            if message.retained:
                raise StomataError("it is retained, and would act again at every connection")
            if message.payload:  # an empty one only clears a retained message
                self.obey(Command.parse(message.payload))
        except StomataError as error:
            log.warning("Ignored a command: %s", error)
