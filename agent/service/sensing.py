"""Listens to the climate sensors, and puts their values into each reading."""

from dataclasses import replace
from functools import partial
from typing import Any

from agent.advice.inputs import Inputs
from agent.advice.values import Climate
from agent.clock import Clock
from agent.config.growing import Sensors
from agent.mqtt.connection import Message
from agent.mqtt.link import Link
from agent.reading import Reading
from agent.service.loop import Loop, Part


class Sensing(Part):
    def __init__(self, sensors: Sensors, loop: Loop, clock: Clock, link: Link) -> None:
        self._inputs, self._loop, self._clock = Inputs(sensors), loop, clock
        for topic in self._inputs.topics:
            link.subscribe(topic, self._received)

    @property
    def climate(self) -> Climate:
        return self._inputs.climate(self._clock.monotonic())

    def complete(self, reading: Reading) -> Reading:
        return replace(reading, **self.climate.summary())

    def health(self) -> dict[str, Any]:
        return {"climate_missing": self._inputs.problems(self._clock.monotonic())}

    def _received(self, message: Message) -> None:
        receive = partial(self._inputs.receive, message.topic, message.payload, message.retained)
        self._loop.submit(partial(receive, self._clock.monotonic()))
