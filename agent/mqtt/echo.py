"""Finds out whether the broker passes on a topic that is sent at QoS 0, where a refusal is silent."""

import threading
import time
from math import inf

from paho.mqtt.client import MQTTv5

from agent.mqtt.connection import Acknowledged, Connection

ECHO_S = 3.0
EXPIRY_S = 2  # so that QoS 1 leaves nothing queued for a controller that is away


class Echo:
    """We listen to the topic ourselves. If a message does not come back, the broker may refuse it or only bar us from
    reading it. MQTT 5 tells which at QoS 1, so that is used from then on."""

    def __init__(self, connection: Connection, topic: str) -> None:
        self._connection, self.topic = connection, topic
        self._lock = threading.Lock()
        self._latest: str | bytes = b""
        self._due = inf
        self._asking = False
        self._awaited: int | None = None
        self.problem: str | None = None

    def send(self, payload: str | bytes) -> None:
        with self._lock:
            self._latest = payload
            self._send()

    def heard(self) -> None:
        with self._lock:
            self._due, self._asking, self.problem = inf, False, None

    def acknowledge(self, ack: Acknowledged) -> None:
        with self._lock:
            if ack.mid == self._awaited:
                self._awaited, self.problem = None, ack.refusal

    def check(self) -> None:
        with self._lock:
            if time.monotonic() < self._due:
                return
            self._due, self._asking = inf, self._connection.protocol == MQTTv5
            if self._asking:
                self._send()
            else:
                self.problem = "it does not come back, so this account may not write it, or may not read it"

    def _send(self) -> None:
        if self._asking:
            self._awaited = self._connection.send(self.topic, self._latest, qos=1, expiry_s=EXPIRY_S)
        else:
            self._connection.send(self.topic, self._latest, qos=0)
            self._due = min(self._due, time.monotonic() + ECHO_S)
