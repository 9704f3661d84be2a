"""Listens to the climate sensors."""

from functools import partial
from typing import Any

from agent.advice.inputs import Inputs
from agent.advice.values import Climate
from agent.config.growing import Sensors
from agent.core.clock import Clock
from agent.core.part import Dispatcher, Part
from agent.mqtt.connection import Message
from agent.mqtt.link import Link


class ClimateSensors(Part):
    def __init__(self, sensors: Sensors, loop: Dispatcher, clock: Clock, link: Link) -> None:
        self._inputs, self._loop, self._clock, self._link = Inputs(sensors), loop, clock, link
        for topic in self._inputs.topics:
            link.subscribe(topic, self._received)

    @property
    def climate(self) -> Climate:
        return self._inputs.climate(self._clock.monotonic())

    def tick(self) -> None:
        if not self._link.connected:
            self._inputs.lose_connection()

    def on_connect(self) -> None:
        """The gap may have been too short for a tick. Retained messages arrive after this."""
        self._inputs.lose_connection()

    def health(self) -> dict[str, Any]:
        return {"climate_missing": self._inputs.problems(self._clock.monotonic())}

    def _received(self, message: Message) -> None:
        receive = partial(self._inputs.receive, message.topic, message.payload, message.retained)
        self._loop.submit(partial(receive, self._clock.monotonic()))
