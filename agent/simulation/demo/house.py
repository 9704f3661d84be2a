"""A simulated greenhouse that knows the agent only through MQTT: it publishes its sensors and obeys advice."""

import json
from collections.abc import Callable
from dataclasses import replace

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from agent.advice.message import Advice
from agent.advice.values import DAY, HOUR
from agent.core.clock import Clock
from agent.core.part import Part
from agent.daemon.wiring import Daemon
from agent.simulation.controller import Controller
from agent.simulation.demo.broker import HOST
from agent.simulation.greenhouse import Greenhouse, Setpoints
from agent.simulation.plant import Plant
from agent.simulation.season import STEP_S
from agent.simulation.weather import Outdoors, weather

CLIMATE_TOPIC, SETPOINTS_TOPIC = "house/climate", "house/setpoints"
WEATHER_SEED = 1
PATIENCE_S = 5.0


def _mild_until_noon(outdoors: Outdoors) -> Outdoors:
    if outdoors.wall % DAY >= 12 * HOUR:
        return outdoors
    return replace(outdoors, temperature_c=outdoors.temperature_c - 5, light_umol=0.5 * outdoors.light_umol)


class House(Part):
    """It is `busy` while one of its messages is on the way, so that the fast clock does not outrun the broker."""

    def __init__(self, daemon: Daemon, clock: Clock, port: int, plant: Plant) -> None:
        self._daemon, self._clock, self._port, self._plant = daemon, clock, port, plant
        self._greenhouse, self._controller, self._weather = (
            Greenhouse(),
            Controller(Setpoints()),
            weather(WEATHER_SEED, STEP_S),
        )
        self._outdoors, self._setpoints = next(self._weather), self._controller.own
        self._advice: Advice | None = None
        self._climate_on_the_way = False
        self._waiting_since = clock.monotonic()
        self._client = Client(CallbackAPIVersion.VERSION2)
        self._client.message_callback_add(daemon.link.topic("advice"), self._received)
        daemon.link.subscribe(CLIMATE_TOPIC, lambda _: self._on_loop(self._climate_arrived))

    def start(self) -> None:
        self._client.connect(HOST, self._port)
        self._client.subscribe(self._daemon.link.topic("advice"))
        self._client.loop_start()

    def tick(self) -> None:
        now = self._clock.monotonic()
        waiting = self._climate_on_the_way or self._advice != self._daemon.advising.current
        self._waiting_since = self._waiting_since if waiting and self.busy else now
        self.busy = waiting and now - self._waiting_since < PATIENCE_S
        if not self.busy and self._daemon.link.connected and self._outdoors.wall <= self._clock.now().timestamp():
            self._catch_up(now)
            self._climate_on_the_way = self.busy = True

    def stop(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def _catch_up(self, now: float) -> None:
        air = self._greenhouse.air
        if (setpoints := self._controller.setpoints(air, now)) != self._setpoints:
            self._setpoints = setpoints
            self._client.publish(SETPOINTS_TOPIC, json.dumps(vars(setpoints)))
        while self._outdoors.wall <= self._clock.now().timestamp():
            air = self._greenhouse.step(_mild_until_noon(self._outdoors), setpoints, self._plant.conductance, STEP_S)
            self._plant.step(air, STEP_S)
            self._outdoors = next(self._weather)
        values = {"temperature": air.temperature_c, "humidity": air.humidity_pct, "par": air.light_umol}
        self._client.publish(CLIMATE_TOPIC, json.dumps({key: round(value, 1) for key, value in values.items()}))

    def _climate_arrived(self) -> None:
        self._climate_on_the_way = False

    def _received(self, _: Client, __: object, message: MQTTMessage) -> None:
        def obey() -> None:
            self._advice = advice = Advice.model_validate_json(message.payload)
            self._controller.receive(advice.offsets, advice.min_vpd_kpa, advice.valid_for_s, self._clock.monotonic())

        self._on_loop(obey)

    def _on_loop(self, job: Callable[[], None]) -> None:
        self._daemon.loop.submit(job)
