"""Prints what arrives from the broker, as any subscriber would see it."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from agent.advice.message import Advice
from agent.core.clock import parse_timestamp
from agent.core.errors import StomataError
from agent.simulation.demo.broker import HOST
from agent.simulation.demo.house import SETPOINTS_TOPIC

BAR = 20


@contextmanager
def subscribed(port: int, receive: Callable[[str, bytes], None]) -> Iterator[None]:
    ready = threading.Event()
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_subscribe = lambda *_: ready.set()
    client.on_message = lambda _, __, message: receive(message.topic, bytes(message.payload))
    client.connect(HOST, port)
    client.subscribe([("stomata/#", 1), (SETPOINTS_TOPIC, 0)])
    client.loop_start()
    try:
        if not ready.wait(10):
            raise StomataError("The demo's broker does not answer")
        yield
    finally:
        client.disconnect()
        client.loop_stop()


class Narrator:
    """Puts messages into lines for people."""

    def __init__(self) -> None:
        self._advice = ""

    def describe(self, topic: str, payload: bytes) -> str | None:
        """None for a message that would only be noise."""
        kind = topic.rpartition("/")[2]
        if kind == "status":
            return f"{'':5}  {topic}  {payload.decode()}"
        body = json.loads(payload)
        match kind:
            case "alert":
                return (
                    f"{parse_timestamp(body['at']):%H:%M}  {topic}  {body['code']} {body['state']}: {body['message']}"
                )
            case "reading" | "backlog":
                return f"{parse_timestamp(body['taken_at']):%H:%M}  {topic}  {_reading(body)}"
            case "advice":
                advice = Advice.model_validate_json(payload)
                said, self._advice = self._advice, f"{advice.offsets}. {advice.reason}"
                at = advice.expires_at - timedelta(seconds=advice.valid_for_s)
                return None if said == self._advice else f"{at:%H:%M}  {topic}  {self._advice}"
            case "setpoints":
                now = "fog below {fog_below_pct:.0f}%, vent above {vent_above_c:.0f} °C, shade {shade_pct:.0f}%"
                return f"{'':5}  {topic}  the controller acts: {now.format_map(body)}"
        return None


def _reading(reading: dict[str, Any]) -> str:
    if (ratio := reading["open_ratio"]) is None:
        return reading["status"]
    bar = ("#" * round(ratio * BAR)).ljust(BAR, ".")
    air = "" if reading["vpd_kpa"] is None else f"  VPD {reading['vpd_kpa']:.1f} kPa"
    return f"{bar} {ratio:4.0%} open ({reading['open']:2} of {reading['open'] + reading['closed']}){air}"
