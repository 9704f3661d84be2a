"""A real Mosquitto on a free loopback port, and a client that records what it hears."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import threading

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion

from agent.simulation.demo.broker import HOST
from tests.support import eventually

_reservations = []


def reserved_port():
    """It stays bound but not listening, so no test beside this one is given it, even while its server is down."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind((HOST, 0))
    _reservations.append(reservation)
    return reservation.getsockname()[1]


class Mosquitto:
    def __init__(self, folder):
        self.folder = folder
        self.port = reserved_port()
        self.process = None
        self._listeners = []

    def start(self, *settings):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "these tests need Mosquitto, which `make test` installs"
        lines = [f"user {getpass.getuser()}", "set_tcp_nodelay true", "per_listener_settings true"]
        lines += [f"listener {self.port} {HOST}", "allow_anonymous true", *settings]
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        self.process = subprocess.Popen([program, "-c", self.folder / "mosquitto.conf"], stderr=subprocess.DEVNULL)
        eventually(self._answers)
        return self

    def stop(self):
        while self._listeners:
            self._listeners.pop().close()
        if self.process:
            self.process.kill()
            self.process.wait()

    def listen(self):
        self._listeners.append(Listener(self.port))
        return self._listeners[-1]

    def _answers(self):
        assert self.process.poll() is None, "Mosquitto did not start"
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


class Listener:
    """Hears every topic. Names are those below stomata/bay-1/, unless they start with "/"."""

    def __init__(self, port):
        self.messages = []
        subscribed = threading.Event()
        self._client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
        self._client.on_message = lambda _, __, message: self.messages.append(message)
        self._client.on_subscribe = lambda *_: subscribed.set()
        self._client.connect(HOST, port)
        self._client.subscribe("#", qos=1)
        self._client.loop_start()
        assert subscribed.wait(30)

    def raw(self, name):
        return [message.payload for message in list(self.messages) if message.topic == _topic(name)]

    def heard(self, name, **fields):
        payloads = map(json.loads, self.raw(name))
        return [payload for payload in payloads if all(payload.get(key) == fields[key] for key in fields)]

    def awaits(self, name, **fields):
        return eventually(lambda: self.heard(name, **fields))[0]

    def send(self, name, payload, retain=False):
        payload = json.dumps(payload) if isinstance(payload, dict) else payload
        self._client.publish(_topic(name), payload, qos=1, retain=retain).wait_for_publish(30)

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()


def _topic(name):
    return name[1:] if name.startswith("/") else f"stomata/bay-1/{name}"
