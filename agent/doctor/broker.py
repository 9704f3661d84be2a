"""Signs in to the broker and tries its access rules, on topics that no controller acts on."""

import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, Queue
from uuid import uuid4

from pydantic import BaseModel, ValidationError

from agent.config import Config
from agent.doctor.check import Check, fail, ok, warn
from agent.mqtt.connection import Acknowledged, Closed, Connection, Event, Message, Opened
from agent.mqtt.credentials import Credentials

CONNECT_S = 10.0
ECHO_S = 3.0
RETAINED_S = 2.0
_ACL_REMEDY = "Give this account the rights in firmware_config/broker/stomata.acl"
_REMEDIES = {
    "certificate": "Set mqtt.ca_file to the broker's authority, and mqtt.host to the name in its certificate",
    "refused the connection": "Check mqtt.username and its password (docs/install.md), and mqtt.protocol",
    "": "Check mqtt.host, mqtt.port and mqtt.tls, and that a broker runs there (sudo apt-get install mosquitto)",
}


class _Health(BaseModel):
    model: str
    provider: str | None
    mqtt_problem: str | None
    climate_missing: dict[str, str] = {}


def check(config: Config, credentials: Credentials) -> Iterator[Check]:
    events: Queue[Event] = Queue()
    address = "{}:{}".format(*config.mqtt.address)
    # An id of its own, or the broker would drop the daemon's connection.
    connection = Connection(config.mqtt, credentials, f"stomata-doctor-{uuid4().hex[:8]}", events.put)
    try:
        connection.open()
        greeting = next(_within(CONNECT_S, events), Closed("no answer"))
        if isinstance(greeting, Opened):
            yield ok("broker", f"connected to {address}")
            yield _access(connection, events, config)
            yield from _daemon(connection, events, config)
            connection.disconnect()
        elif isinstance(greeting, Closed):
            remedy = next(remedy for sign, remedy in _REMEDIES.items() if sign in greeting.reason)
            yield fail("broker", f"{address}: {greeting.reason}", remedy)
    except OSError as error:
        yield fail("broker", f"{address}: {error}", "Bring the network up, its loopback interface included")
    finally:
        connection.abandon()


def _access(connection: Connection, events: "Queue[Event]", config: Config) -> Check:
    """A message that comes back was both written and read. MQTT 3.1.1 has no other way to tell."""
    prefix = f"stomata/{config.device_id}"
    unheard = {f"{prefix}/doctor", *(f"{prefix}/{camera.id}/doctor" for camera in config.cameras)}
    connection.subscribe([(topic, 1) for topic in unheard])
    sent = {connection.publish(topic, "{}", qos=1).mid: topic for topic in sorted(unheard)}
    for event in _within(ECHO_S, events):
        match event:
            case Acknowledged(mid, str(refusal)):
                return fail("acl", f"The broker refuses messages on {sent[mid]}: {refusal}", _ACL_REMEDY)
            case Closed(reason):
                return fail("acl", f"On a message under {prefix}/, {reason}", _ACL_REMEDY)
            case Message(topic):
                unheard.discard(topic)
        if not unheard:
            return ok("acl", f"may write and read under {prefix}/; only a running daemon can try its own topics")
    if config.mqtt.protocol == "5":
        return warn("acl", f"{min(unheard)} can be written but not read, so commands may not arrive", _ACL_REMEDY)
    return fail("acl", f"A message on {min(unheard)} did not come back", _ACL_REMEDY)


def _daemon(connection: Connection, events: "Queue[Event]", config: Config) -> Iterator[Check]:
    """What a running daemon says of itself."""
    status, health = (f"stomata/{config.device_id}/{name}" for name in ("status", "health"))
    connection.subscribe([(status, 0), (health, 0)])
    retained = {}
    for event in _within(RETAINED_S, events):
        if isinstance(event, Message):
            retained[event.topic] = event.payload
        if {status, health} <= retained.keys():
            break
    try:
        report = _Health.model_validate_json(retained.get(health, b""))
    except ValidationError:
        return
    if retained.get(status) != b"online":
        if report.mqtt_problem:
            yield warn("daemon", f"is offline, and last reported {report.mqtt_problem}", _remedy(report.mqtt_problem))
        return
    running = f"runs its model on {report.provider}" if report.provider else f"has its model {report.model}"
    yield ok("daemon", f"is online, and {running}")
    if problem := report.mqtt_problem:
        past = problem.startswith("lately")
        yield (warn if past else fail)("broker" if past else "acl", f"The daemon reports: {problem}", _remedy(problem))
    for name, why in report.climate_missing.items():
        yield warn("climate", f"{name}: {why}", f"Check [climate.{name}], and that this account may read its topic")


def _remedy(problem: str) -> str:
    if "too large" in problem:
        return "Raise the broker's limit on the size of a packet"
    if problem.startswith("lately"):
        return "See the broker's log, and check that no other device was copied from this one's card"
    return _ACL_REMEDY


def _within(seconds: float, events: "Queue[Event]") -> Iterator[Event]:
    deadline = time.monotonic() + seconds
    with suppress(Empty):
        while True:
            yield events.get(timeout=max(0.0, deadline - time.monotonic()))
