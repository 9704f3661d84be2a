"""Stays connected to the broker, on a thread of its own, so that nothing else ever waits for the network."""

import json
import logging
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from queue import Empty, Queue
from typing import Any

from agent.config import Mqtt
from agent.mqtt.connection import KEEPALIVE_S, Acknowledged, Closed, Connection, Event, Message, Opened, TooLarge
from agent.mqtt.credentials import Credentials
from agent.mqtt.delivery import Delivery
from agent.mqtt.echo import Echo
from agent.storage.outbox import Outbox
from agent.storage.readonly import HistoryError

log = logging.getLogger(__name__)

MAX_RETRY_S = 10.0
GOODBYE_S = 1.5
HANG_UP_STANDS_S = 600.0  # it can only be reported once the link is back
SHORT_LIFE_S = 2 * KEEPALIVE_S
SUSPECT_DROPS = 3  # of short-lived connections in a row; one or two may be a restart of the broker


class _HungUp(ConnectionError):
    """The broker ended the connection, and said why."""


class Link:
    """`on_connect` and subscribers are called on the link's thread."""

    def __init__(self, config: Mqtt, device_id: str, installation_id: str, outbox: Outbox) -> None:
        self._config = config
        self._credentials = Credentials.load(config)
        self._prefix = f"stomata/{device_id}/"
        # The same for every connection, so that an old one's will cannot follow a new one's "online".
        self._client_id = f"stomata-{device_id}-{installation_id}"
        self._outbox = outbox
        self._subscribers: dict[str, list[Callable[[Message], None]]] = {}
        self._wanted, self._wanted_once = {self.topic("advice")}, set[str]()
        self._events: Queue[Event | None] = Queue()  # None: look at the outbox
        self._online: Connection | None = None
        self._delivery: Delivery | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._stay_connected, name="mqtt", daemon=True)
        self._problem: str | None = None
        self._echo: Echo | None = None
        self._too_large: dict[str, str] = {}
        self._hang_up: tuple[str, float] | None = None
        self.on_connect: Callable[[], None] = lambda: None

    def topic(self, name: str) -> str:
        return self._prefix + name

    @property
    def connected(self) -> bool:
        return self._online is not None

    @property
    def problem(self) -> str | None:
        refusals = {self.topic(name): why for name, why in (self._delivery.refusals if self._delivery else {}).items()}
        if (echo := self._echo) and echo.problem:
            refusals[echo.topic] = echo.problem
        problems = [f"{topic}: {why}" for topic, why in (refusals | self._too_large).items()]
        if self._hang_up and time.monotonic() < self._hang_up[1] + HANG_UP_STANDS_S:
            problems.append(f"lately {self._hang_up[0]}")
        return self._problem or "; ".join(problems) or None

    def room_on(self, topic: str) -> int:
        """The largest payload that can be sent now."""
        return connection.room_on(topic) if (connection := self._online) else 0

    def subscribe(self, topic: str, receive: Callable[[Message], None], once: bool = False) -> None:
        """Call it before `start`, with no wildcards. The subscription is renewed on every connection, unless `once`.

        That is for a topic which this account may not be allowed, since some brokers hang up on the request.
        """
        (self._wanted_once if once else self._wanted).add(topic)
        self._subscribers.setdefault(topic, []).append(receive)

    def publish(self, topic: str, payload: str | bytes | Mapping[str, Any], retain: bool = False) -> None:
        """Now or never, at QoS 0. What must arrive goes through the outbox."""
        if not (connection := self._online):
            return
        data = payload if isinstance(payload, str | bytes) else json.dumps(payload)
        try:
            if (echo := self._echo) and topic == echo.topic:
                echo.send(data)
            else:
                connection.send(topic, data, 0, retain)
            self._too_large.pop(topic, None)
        except TooLarge as refusal:
            if topic not in self._too_large:
                log.error("A message on %s was not sent: %s", topic, refusal)
            self._too_large[topic] = str(refusal)

    def flush(self) -> None:
        """Says that the outbox has something new."""
        self._events.put(None)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self.flush()
        if self._thread.is_alive():
            self._thread.join(GOODBYE_S + 1)

    def _stay_connected(self) -> None:
        pause, drops = 0.25, 0
        while not self._stopping.is_set():
            began = time.monotonic()
            self._events = Queue()  # a new queue, so that an old connection's events are never read
            connection = Connection(self._config, self._credentials, self._client_id, self._events.put)
            try:
                self._serve(connection)
            except Exception as error:
                if (problem := str(error) or repr(error)) != self._problem and not self._stopping.is_set():
                    log.warning("No link to the broker at %s:%d: %s", *self._config.address, problem)
                self._problem = problem
                if self._online:
                    drops = drops + 1 if time.monotonic() - began < SHORT_LIFE_S else 0
                    if drops >= SUSPECT_DROPS and not isinstance(error, _HungUp):
                        self._hang_up = f"the link broke again and again, soon after connecting: {problem}", began
                if isinstance(error, _HungUp):
                    self._hang_up = problem, time.monotonic()
            finally:
                self._online = None
                connection.abandon()
            pause = 0.25 if time.monotonic() - began > SHORT_LIFE_S else min(1.5 * pause, MAX_RETRY_S)
            self._stopping.wait(pause)

    def _serve(self, connection: Connection) -> None:
        self._delivery = delivery = Delivery(
            self._outbox, lambda name, text: connection.send(self.topic(name), text, 1)
        )
        self._echo = echo = Echo(connection, self.topic("advice"))  # nothing else would show that it goes nowhere
        connection.will_set(self.topic("status"), "offline", qos=1, retain=True)
        connection.open()
        while not self._stopping.is_set():
            self._step(connection, delivery, echo, timeout=1.0)
        if self._online:
            self._say_goodbye(connection, delivery, echo)

    def _step(self, connection: Connection, delivery: Delivery, echo: Echo, timeout: float) -> None:
        with suppress(Empty):
            match self._events.get(timeout=timeout):
                case None:
                    delivery.expect_more()
                case Opened():
                    self._greet(connection)
                case Acknowledged() as ack:
                    delivery.acknowledge(ack)
                    echo.acknowledge(ack)
                case Message() as message:
                    if message.topic == echo.topic and not message.retained:
                        echo.heard()
                    for receive in self._subscribers.get(message.topic, []):
                        receive(message)
                case Closed(reason, explained):
                    raise _HungUp(reason) if explained else ConnectionError(reason)
        if delivery.stalled:
            raise ConnectionError("the broker stopped acknowledging messages")
        if self._online:
            echo.check()
            with suppress(HistoryError):  # a full disk; a new connection would only send the same messages again
                delivery.advance()

    def _greet(self, connection: Connection) -> None:
        log.info("Connected to the broker at %s:%d", *self._config.address)
        topics, self._wanted_once = self._wanted | self._wanted_once, set()
        for topic in topics:
            connection.subscribe(topic, qos=1)
        connection.publish(self.topic("status"), "online", qos=1, retain=True)
        self._online, self._problem = connection, None
        self.on_connect()

    def _say_goodbye(self, connection: Connection, delivery: Delivery, echo: Echo) -> None:
        deadline = time.monotonic() + GOODBYE_S
        delivery.expect_more()
        while not delivery.idle and time.monotonic() < deadline - GOODBYE_S / 3:
            self._step(connection, delivery, echo, timeout=0.05)
        farewell = connection.publish(self.topic("status"), "offline", qos=1, retain=True)
        farewell.wait_for_publish(max(0.01, deadline - time.monotonic()))
        if farewell.is_published():
            connection.disconnect()
            with suppress(Empty):
                while not isinstance(self._events.get(timeout=0.2), Closed):
                    pass
