"""Connections of their own, for setting up: one tries a broker, and one hears which sensors it has."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, Queue
from uuid import uuid4

from agent.advice.inputs import MAX_PAYLOAD_BYTES
from agent.config import Mqtt
from agent.core.errors import StomataError
from agent.mqtt.connection import Closed, Connection, Event, Message, Opened
from agent.mqtt.credentials import Credentials

CONNECT_S = 8.0
UNWATCHED_S = 30.0
MOST_TOPICS = 300
_NOT_SENSORS = "stomata/", "stomata-ha/", "zigbee2mqtt/bridge/", "tasmota/discovery/"


def try_broker(config: Mqtt, credentials: Credentials) -> None:
    with _connected(config, credentials) as (connection, _):
        connection.disconnect()


class Survey:
    """Listens to every topic, for as long as somebody keeps asking."""

    def __init__(self, config: Mqtt) -> None:
        self._config = config
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._until = 0.0
        self._heard: dict[str, Message] = {}
        self.problem: str | None = None

    def heard(self) -> list[Message]:
        """The newest message of each topic."""
        with self._lock:
            self._until = time.monotonic() + UNWATCHED_S
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._listen, name="survey", daemon=True)
                self._thread.start()
            return list(self._heard.values())

    def stop(self) -> None:
        self._until = 0.0

    def _listen(self) -> None:
        try:
            with _connected(self._config, Credentials.load(self._config)) as (connection, events):
                self.problem = None
                connection.subscribe("#")
                while time.monotonic() < self._until:
                    with suppress(Empty):
                        match events.get(timeout=0.5):
                            case Closed(reason):
                                raise StomataError(f"The link to the broker broke: {reason}")
                            case Message() as message:
                                self._keep(message)
        except StomataError as error:
            self.problem = str(error)
        with self._lock:
            self._heard = {}

    def _keep(self, message: Message) -> None:
        topic = message.topic
        if topic.startswith(_NOT_SENSORS) or topic.endswith("/config") or len(message.payload) > MAX_PAYLOAD_BYTES:
            return
        with self._lock:
            self._heard.pop(topic, None)
            self._heard[topic] = message
            if len(self._heard) > MOST_TOPICS:
                del self._heard[next(iter(self._heard))]


@contextmanager
def _connected(config: Mqtt, credentials: Credentials) -> Iterator[tuple[Connection, "Queue[Event]"]]:
    events: Queue[Event] = Queue()
    # An id of its own, or the broker would drop the daemon's connection.
    connection = Connection(config, credentials, f"stomata-setup-{uuid4().hex[:8]}", events.put)
    try:
        try:
            connection.open()
            greeting = events.get(timeout=CONNECT_S)
        except (Empty, OSError) as error:
            greeting = Closed(str(error) or "no answer")
        if not isinstance(greeting, Opened):
            reason = getattr(greeting, "reason", "").rpartition("] ")[2]  # without an errno
            raise StomataError("The broker at {}, port {}, cannot be used: {}".format(*config.address, reason))
        yield connection, events
    finally:
        connection.abandon()
