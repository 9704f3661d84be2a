"""Prints what arrives from the broker, as any subscriber would see it."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import tzinfo

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from agent.clock import parse_timestamp
from agent.demo.broker import HOST
from agent.errors import StomataError

BAR = 20


@contextmanager
def subscribed(port: int, receive: Callable[[str, bytes], None]) -> Iterator[None]:
    ready = threading.Event()
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_subscribe = lambda *_: ready.set()
    client.on_message = lambda _, __, message: receive(message.topic, bytes(message.payload))
    client.connect(HOST, port)
    client.subscribe("stomata/#", qos=1)
    client.loop_start()
    try:
        if not ready.wait(10):
            raise StomataError("The demo's broker does not answer")
        yield
    finally:
        client.disconnect()
        client.loop_stop()


def describe(topic: str, payload: bytes, zone: tzinfo) -> str | None:
    """One line for people, or None for a message that would only be noise."""
    match topic.rpartition("/")[2]:
        case "status":
            return f"{'':5}  {topic}  {payload.decode()}"
        case "alert":
            alert = json.loads(payload)
            at = parse_timestamp(alert["at"]).astimezone(zone)
            return f"{at:%H:%M}  {topic}  {alert['code']} {alert['state']}: {alert['message']}"
        case "reading" | "backlog":
            reading = json.loads(payload)
            start = f"{parse_timestamp(reading['taken_at']).astimezone(zone):%H:%M}  {topic}"
            if (ratio := reading["open_ratio"]) is None:
                return f"{start}  {reading['status']}"
            bar = ("#" * round(ratio * BAR)).ljust(BAR, ".")
            return f"{start}  {bar} {ratio:4.0%} open ({reading['open']} of {reading['open'] + reading['closed']})"
    return None
