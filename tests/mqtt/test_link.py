import shutil
import signal
import subprocess
from pathlib import Path
from queue import SimpleQueue

import pytest

from agent.config import Mqtt
from agent.core.errors import StomataError
from agent.mqtt import delivery
from agent.mqtt.connection import Connection
from agent.mqtt.credentials import Credentials
from agent.mqtt.link import Link
from agent.simulation.demo.broker import HOST
from agent.storage.readonly import HistoryError
from tests.support import eventually
from tests.support.broker import reserved_port
from tests.support.readings import make_reading


@pytest.fixture
def connect(mosquitto, history):
    links = []

    def connect(**settings):
        links.append(Link(Mqtt(**{"host": HOST, "port": mosquitto.port} | settings), "bay-1", "x", history.outbox))
        links[-1].start()
        return links[-1]

    yield connect
    for link in links:
        link.stop()


@pytest.fixture
def store(history, clock):
    def store(**fields):
        history.add_reading(reading := make_reading(**fields), [], clock.monotonic() + 30)
        return reading.id

    return store


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_a_backlog_arrives_in_order_behind_the_fresh_reading(listener, connect, store, history, clock, protocol):
    with history.transaction():
        late = [store() for _ in range(150)]
    clock.advance(60)
    fresh = store()
    connect(protocol=protocol)
    eventually(lambda: len(listener.heard("leaf-1/backlog")) == 150 and history.outbox.depth() == 0)
    assert [reading["id"] for reading in listener.heard("leaf-1/backlog")] == late
    assert [reading["id"] for reading in listener.heard("leaf-1/reading")] == [fresh]
    assert listener.messages[1].topic.endswith("/reading")


def test_a_disk_too_full_to_note_a_delivery_costs_neither_the_connection_nor_duplicates(
    listener, connect, store, history, monkeypatch
):
    def refuse(seqs):
        refused.append(seqs)
        raise HistoryError("database or disk is full")

    refused, _ = [], store()
    with monkeypatch.context() as disk:
        disk.setattr(history.outbox, "delivered", refuse)
        link = connect()
        eventually(lambda: link.flush() or len(refused) > 2)
    eventually(lambda: link.flush() or history.outbox.depth() == 0)
    listener.awaits("leaf-1/reading")
    assert (len(listener.heard("leaf-1/reading")), listener.raw("status")) == (1, [b"online"])


def test_an_unacknowledged_reading_is_kept_and_resent_as_backlog(
    mosquitto, connect, store, history, clock, monkeypatch
):
    mosquitto.start()
    link = connect()
    eventually(lambda: link.connected)
    mosquitto.process.send_signal(signal.SIGSTOP)
    sent = store()
    monkeypatch.setattr(delivery, "ACK_TIMEOUT_S", 0.0)
    eventually(lambda: link.flush() or link.problem == "the broker stopped acknowledging messages")
    monkeypatch.undo()
    link.stop()
    assert history.outbox.depth() == 1

    mosquitto.stop()
    clock.advance(60)
    listener = mosquitto.start().listen()
    connect()
    assert listener.awaits("leaf-1/backlog")["id"] == sent
    assert listener.heard("leaf-1/reading") == []


@pytest.mark.parametrize("callback", ["_connected", "_acknowledged"])
def test_delivery_resumes_after_the_network_thread_dies(listener, connect, store, history, monkeypatch, callback):
    def die_once(*_):
        monkeypatch.undo()
        raise RuntimeError("a bug in a callback")

    monkeypatch.setattr(Connection, callback, die_once)
    sent = store()
    connect()
    assert listener.awaits("leaf-1/reading")["id"] == sent
    eventually(lambda: history.outbox.depth() == 0 and listener.raw("status")[-1:] == [b"online"])


def test_failed_connections_leave_no_sockets_open():
    def descriptors():
        return set(Path("/proc/self/fd").iterdir())

    config, events, kept = Mqtt(host=HOST, port=reserved_port()), SimpleQueue(), []
    before = len(descriptors())
    for _ in range(5):
        kept.append(Connection(config, Credentials.load(config), "x", events.put))
        kept[-1].open()
        assert "refused" in events.get(timeout=30).reason
    assert len(descriptors()) <= before


def test_a_refused_message_is_kept_and_holds_up_no_other(mosquitto, connect, store, history, tmp_path):
    (tmp_path / "acl").write_text("topic read #\ntopic write stomata/bay-1/status\ntopic write stomata/+/leaf-2/#\n")
    listener = mosquitto.start(f"acl_file {tmp_path}/acl").listen()
    for _ in range(25):
        store()
    allowed = store(camera="leaf-2")
    link = connect()
    assert listener.awaits("leaf-2/reading")["id"] == allowed
    eventually(lambda: history.outbox.depth() == 25)
    assert link.problem == "stomata/bay-1/leaf-1/reading: Not authorized"


def test_the_password_comes_from_a_file_or_from_systemd(mosquitto, connect, tmp_path, monkeypatch):
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "accounts", "bay-1", "sésame ouvre"], check=True)
    port = reserved_port()
    mosquitto.start(f"listener {port} {HOST}", f"password_file {tmp_path}/accounts")
    (tmp_path / "mqtt-password").write_bytes("sésame ouvre\r\n".encode("utf-8-sig"))

    without = connect(port=port, username="bay-1")
    assert "refused the connection" in eventually(lambda: without.problem)
    from_file = connect(port=port, username="bay-1", password_file=tmp_path / "mqtt-password")
    eventually(lambda: from_file.connected)
    from_file.stop()
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    from_systemd = connect(port=port, username="bay-1")
    eventually(lambda: from_systemd.connected)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make certificates")
def test_tls_verifies_the_broker_and_presents_a_certificate(mosquitto, connect, tmp_path):
    for name in ("broker", "client"):
        request = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
        request += f" -addext subjectAltName=IP:{HOST} -keyout {name}.key -out {name}.pem"
        subprocess.run(["openssl", *request.split()], cwd=tmp_path, check=True, capture_output=True)
    port = reserved_port()
    mosquitto.start(
        *(f"listener {port} {HOST}", "allow_anonymous true", "require_certificate true"),
        *(f"cafile {tmp_path}/client.pem", f"certfile {tmp_path}/broker.pem", f"keyfile {tmp_path}/broker.key"),
    )
    tls = {"port": port, "tls": True, "cert_file": tmp_path / "client.pem", "key_file": tmp_path / "client.key"}
    stranger, misnamed = connect(**tls), connect(**tls, ca_file=tmp_path / "broker.pem", host="localhost")
    trusted = connect(**tls, ca_file=tmp_path / "broker.pem")
    assert "certificate verify failed" in eventually(lambda: stranger.problem)
    assert "mismatch" in eventually(lambda: misnamed.problem)
    eventually(lambda: trusted.connected)


def test_a_missing_secret_is_named_at_once(connect, tmp_path):
    with pytest.raises(StomataError, match=r"mqtt\.password_file: cannot read"):
        connect(username="a", password_file=tmp_path / "none")
    with pytest.raises(StomataError, match=r"mqtt\.ca_file: cannot use"):
        connect(tls=True, ca_file=tmp_path / "none")
