"""Empties the outbox over one connection."""

import logging
import time
from collections.abc import Callable

from agent.mqtt.connection import Acknowledged, TooLarge
from agent.storage.outbox import Outbox, OutboxMessage

log = logging.getLogger(__name__)

IN_FLIGHT = 20  # in one batch; the connection holds back those beyond the broker's own limit
ACK_TIMEOUT_S = 20.0
RETRY_REFUSED_S = 60.0


class Delivery:
    def __init__(self, outbox: Outbox, send: Callable[[str, str], int]) -> None:
        """`send` returns the message's id, or raises `TooLarge`."""
        self._outbox = outbox
        self._send = send
        self._awaited: dict[int, tuple[OutboxMessage, float]] = {}
        self._delivered: list[int] = []
        self._retry_at: dict[str, float] = {}
        self._more = True
        self.refusals: dict[str, str] = {}  # topic: the broker's reason

    @property
    def idle(self) -> bool:
        return not (self._awaited or self._delivered or self._more)

    @property
    def stalled(self) -> bool:
        return any(time.monotonic() - sent > ACK_TIMEOUT_S for _, sent in self._awaited.values())

    def expect_more(self) -> None:
        self._more = True

    def acknowledge(self, ack: Acknowledged) -> None:
        if ack.mid not in self._awaited:
            return
        message, _ = self._awaited.pop(ack.mid)
        if ack.refusal is None:
            self._delivered.append(message.seq)
            self.refusals = {topic: why for topic, why in self.refusals.items() if topic != message.topic}
        else:
            self._refused(message.topic, ack.refusal)

    def advance(self) -> None:
        now = time.monotonic()
        barred = {topic: at for topic, at in self._retry_at.items() if at > now}
        self._more |= barred != self._retry_at
        self._retry_at = barred
        if self._awaited:
            return  # whole batches, so that a backlog costs one commit for each
        if self._delivered:
            self._outbox.delivered(self._delivered)
            self._delivered = []
        if self._more:
            messages = self._outbox.next(IN_FLIGHT, barred)
            self._more = len(messages) == IN_FLIGHT
            for message in messages:
                try:
                    self._awaited[self._send(message.topic, message.payload)] = message, now
                except TooLarge as refusal:
                    self._refused(message.topic, str(refusal))

    def _refused(self, topic: str, why: str) -> None:
        if topic not in self.refusals:
            log.error("The broker refuses messages on %s (%s); they are kept", topic, why)
        self.refusals = self.refusals | {topic: why}
        self._retry_at[topic] = time.monotonic() + RETRY_REFUSED_S
