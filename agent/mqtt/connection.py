"""One connection to the broker. It is never reopened: paho would resend what it still holds, however old."""

import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from agent.config import Mqtt
from agent.mqtt.credentials import Credentials

KEEPALIVE_S = 20
LARGEST_PACKET = 2**28  # that MQTT allows
PACKET_OVERHEAD = 16  # at most, besides topic and payload


@dataclass(frozen=True)
class Opened:
    pass


@dataclass(frozen=True)
class Closed:
    reason: str
    explained: bool = False  # the broker gave this reason as it hung up


@dataclass(frozen=True)
class Acknowledged:
    mid: int
    refusal: str | None


@dataclass(frozen=True)
class Message:
    topic: str
    payload: bytes
    retained: bool


Event = Opened | Closed | Acknowledged | Message


class TooLarge(Exception):
    pass


class Connection(paho.Client):
    """Its callbacks only report events, and the end of its thread, for whatever reason, is one of them."""

    def __init__(self, config: Mqtt, credentials: Credentials, client_id: str, report: Callable[[Event], None]) -> None:
        protocol = paho.MQTTv5 if config.protocol == "5" else paho.MQTTv311
        super().__init__(CallbackAPIVersion.VERSION2, client_id, protocol=protocol, reconnect_on_failure=False)
        self._address = config.address
        self._report = report
        self._largest_packet = LARGEST_PACKET
        if credentials.username:
            self.username_pw_set(credentials.username, credentials.password)
        if credentials.tls:
            self.tls_set_context(credentials.tls)
        self.on_socket_open = self._tune_socket
        self.on_connect = self._connected
        self.on_disconnect = self._disconnected
        self.on_publish = self._acknowledged
        self.on_message = lambda _, __, got: report(Message(got.topic, bytes(got.payload), got.retain))

    def open(self) -> None:
        self.connect_async(*self._address, keepalive=KEEPALIVE_S)
        self.loop_start()

    def room_on(self, topic: str) -> int:
        """The largest payload that the broker takes. It would hang up on a larger one."""
        return self._largest_packet - PACKET_OVERHEAD - len(topic.encode())

    def send(self, topic: str, payload: str | bytes, qos: int, retain: bool = False, expiry_s: int = 0) -> int:
        """Returns the message's id. Only MQTT 5 knows `expiry_s`."""
        data = payload.encode() if isinstance(payload, str) else payload
        if len(data) > self.room_on(topic):
            raise TooLarge(f"too large for the broker's limit of {self._largest_packet} bytes")
        properties = Properties(PacketTypes.PUBLISH) if expiry_s else None
        if properties:
            properties.MessageExpiryInterval = expiry_s
        return self.publish(topic, data, qos, retain, properties).mid

    def abandon(self) -> None:
        """Ends it without a goodbye, so that the broker sends the last will."""
        self.on_connect = lambda *_: self.abandon()  # should it still be connecting
        if isinstance(sock := self.socket(), socket.socket):
            with suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)

    def loop_forever(self, timeout: float = 1.0, retry_first_connection: bool = False) -> MQTTErrorCode:
        reason = "the connection was closed"
        try:
            return super().loop_forever(timeout, retry_first_connection=False)
        except Exception as error:
            reason = str(error) or repr(error)
            return MQTTErrorCode.MQTT_ERR_CONN_LOST
        finally:
            self._reset_sockets()  # paho leaves its wake-up pair to the garbage collector
            self._report(Closed(reason))

    @staticmethod
    def _tune_socket(_: Any, __: Any, sock: Any) -> None:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if hasattr(socket, "TCP_USER_TIMEOUT"):  # or the kernel delivers a reading minutes late, as if fresh
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, KEEPALIVE_S * 1000)

    def _connected(self, _: Any, __: Any, ___: Any, code: ReasonCode, limits: Any) -> None:
        self._largest_packet = getattr(limits, "MaximumPacketSize", LARGEST_PACKET)
        # paho ignores the broker's limit, and its own setter refuses once connected.
        self._max_inflight_messages = min(self.max_inflight_messages, getattr(limits, "ReceiveMaximum", 2**16))
        hint = '; try mqtt.protocol = "3.1.1"' if code == "Unsupported protocol version" else ""
        self._report(Closed(f"the broker refused the connection: {code}{hint}") if code.is_failure else Opened())

    def _disconnected(self, _: Any, __: Any, flags: paho.DisconnectFlags, code: ReasonCode, details: Any) -> None:
        if flags.is_disconnect_packet_from_server:
            words = f" ({details.ReasonString})" if hasattr(details, "ReasonString") else ""
            self._report(Closed(f"the broker hung up: {code}{words}", explained=True))

    def _acknowledged(self, _: Any, __: Any, mid: int, code: ReasonCode, ___: Any) -> None:
        self._report(Acknowledged(mid, str(code) if code.is_failure else None))
