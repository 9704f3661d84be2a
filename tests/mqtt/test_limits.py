"""Brokers with limits and rules of their own."""

import io
import select
import socket
import threading
from contextlib import suppress

import pytest
from PIL import Image

from agent.config import Mqtt
from agent.doctor import broker
from agent.mqtt import echo
from agent.mqtt.credentials import Credentials
from agent.mqtt.link import Link
from agent.simulation.demo.broker import HOST
from tests.support import eventually
from tests.support.broker import reserved_port
from tests.support.readings import make_reading

PICTURE = "/stomata-ha/bay-1/leaf-1/picture"
ALL_BUT_ADVICE = "topic readwrite stomata/#\ntopic deny stomata/bay-1/advice\n"


@pytest.fixture
def connect(history):
    links = []

    def connect(port):
        links.append(Link(Mqtt(host=HOST, port=port), "bay-1", "x", history.outbox))
        links[-1].start()
        return links[-1]

    yield connect
    for link in links:
        link.stop()


def pictures(rig, listener, count):
    """Captures, at the pace at which pictures are sent, until so many have arrived."""

    def arrived():
        if rig.daemon.link.connected:
            rig.settle()
            rig.clock.advance(21)
            rig.command("capture")
        return len(listener.raw(PICTURE)) >= count

    eventually(arrived, 90)
    return listener.raw(PICTURE)


def test_the_picture_fits_the_brokers_packets(rig, mosquitto):
    listener = mosquitto.start("max_packet_size 30000").listen()
    rig.start().reading(1)
    jpeg = pictures(rig, listener, 2)[0]
    assert (rig.data_dir / rig.reading(1)["picture"]).stat().st_size > 30000
    assert Image.open(io.BytesIO(jpeg)).width >= 256
    assert (listener.raw("status"), rig.daemon.link.problem) == ([b"online"], None)


def test_a_limit_that_the_broker_cannot_state_is_learnt(rig, mosquitto):
    listener = mosquitto.start("max_packet_size 30000").listen()
    rig.start(mqtt={"host": HOST, "port": mosquitto.port, "protocol": "3.1.1"}).reading(1)
    eventually(lambda: rig.daemon.link.connected)
    rig.settle()
    rig.clock.advance(6)
    pictures(rig, listener, 1)
    halvings = listener.raw("status").count(b"offline")
    pictures(rig, listener, 3)
    assert listener.raw("status").count(b"offline") == halvings in (1, 2)  # from 100 kB at most to under 30


def test_what_cannot_be_made_smaller_is_reported_and_costs_no_connection(mosquitto, connect, history):
    listener = mosquitto.start("max_packet_size 4000").listen()
    history.outbox.add("alert", {"message": "x" * 4000})
    history.add_reading(make_reading(), [], 0)
    link = connect(mosquitto.port)
    listener.awaits("leaf-1/backlog")
    link.publish("big", bytes(4000))
    link.publish("fits", bytes(link.room_on("fits")))
    eventually(lambda: listener.raw("/fits"))
    too_large = "too large for the broker's limit of 4000 bytes"
    assert link.problem == f"stomata/bay-1/alert: {too_large}; big: {too_large}"
    assert listener.raw("status") == [b"online"]


@pytest.mark.parametrize(("protocol", "why"), [("5", "Not authorized"), ("3.1.1", "it does not come back")])
def test_an_acl_that_refuses_only_advice_shows_in_health_and_doctor(
    rig, mosquitto, tmp_path, monkeypatch, protocol, why
):
    monkeypatch.setattr(echo, "ECHO_S", 0.2)
    (tmp_path / "acl").write_text(ALL_BUT_ADVICE)
    listener = mosquitto.start(f"acl_file {tmp_path}/acl").listen()
    settings = {"mqtt": {"host": HOST, "port": mosquitto.port, "protocol": protocol}}
    rig.start(**settings)
    problem = f"stomata/bay-1/advice: {why}"
    eventually(lambda: any(problem in str(health["mqtt_problem"]) for health in listener.heard("health")))
    config = rig.config(**settings)

    def failures():
        return [check for check in broker.check(config, Credentials.load(config.mqtt)) if check.verdict == "fail"]

    [failure] = eventually(failures)
    assert failure.check == "acl" and problem in failure.detail


@pytest.mark.parametrize(("rights", "qos"), [("readwrite", [0, 0]), ("write", [0, 1, 1])])
def test_advice_that_gets_through_is_no_problem(mosquitto, connect, tmp_path, monkeypatch, rights, qos):
    (tmp_path / "acl").write_text("topic read #\n")
    (tmp_path / "ours").write_text(f"topic {rights} #\n")
    port = reserved_port()
    ours = f"listener {port} {HOST}", "allow_anonymous true", f"acl_file {tmp_path}/ours"
    listener = mosquitto.start(f"acl_file {tmp_path}/acl", *ours).listen()
    monkeypatch.setattr(echo, "ECHO_S", 30 if rights == "readwrite" else 0)
    link = connect(port)
    eventually(lambda: link.connected)
    for count in (len(qos) - 1, len(qos)):
        link.publish(link.topic("advice"), "{}")
        eventually(lambda count=count: len(listener.raw("advice")) == count)
    assert [message.qos for message in listener.messages if message.topic.endswith("advice")] == qos
    assert link.problem is None


class StrictBroker(threading.Thread):
    """Mosquitto acknowledges at once, so no client meets its Receive Maximum. This acknowledges only when its
    client falls silent, and hangs up on one message too many, as HiveMQ does."""

    def __init__(self, states, allows):
        super().__init__(daemon=True)
        self._server, self._states, self._allows = socket.create_server((HOST, 0)), states, allows
        self.port, self.connections = self._server.getsockname()[1], 0
        self.start()

    def run(self):
        while True:
            with self._server.accept()[0] as client, suppress(OSError, IndexError):
                self.connections += 1
                self._serve(client)

    def _serve(self, client):
        unacknowledged = []
        while len(unacknowledged) <= self._allows:
            if not select.select([client], [], [], 0.05)[0]:
                while unacknowledged:
                    client.sendall(b"\x40\x02" + unacknowledged.pop(0))
                continue
            kind, length, shift = client.recv(1)[0], 0, 0
            while (digit := client.recv(1)[0]) > 127:
                length, shift = length | (digit - 128) << shift, shift + 7
            length |= digit << shift
            body = client.recv(length, socket.MSG_WAITALL) if length else b""
            if kind == 0x10:
                client.sendall(b"\x20\x06\0\0\x03\x21" + self._states.to_bytes(2, "big"))
            elif kind & 0xF6 == 0x32:
                unacknowledged.append(body[2 + body[1] :][:2])
        client.sendall(b"\xe0\x01\x93")
        self._allows = 100
        while client.recv(65536):
            pass


def backlog(history):
    with history.transaction():
        for _ in range(45):
            history.add_reading(make_reading(), [], 0)


def test_no_more_messages_are_in_flight_than_the_broker_allows(connect, history):
    backlog(history)
    link = connect((strict := StrictBroker(states=10, allows=10)).port)
    eventually(lambda: history.outbox.depth() == 0)
    assert (strict.connections, link.problem) == (1, None)


def test_why_the_broker_hung_up_is_still_told_once_the_link_is_back(connect, history):
    backlog(history)
    link = connect(StrictBroker(states=100, allows=0).port)
    eventually(lambda: history.outbox.depth() == 0)
    assert link.connected and link.problem == "lately the broker hung up: Receive maximum exceeded"
