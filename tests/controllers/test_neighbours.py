"""The shipped broker settings in real Mosquitto, and the files that cannot be run here."""

import getpass
import os
import shutil
import subprocess
from queue import SimpleQueue

import pytest
import tomli
from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion

from agent.config.growing import Growing
from agent.core.reading import FIELDS
from agent.mqtt.discovery import display_topic
from agent.simulation.demo.broker import HOST
from tests.support import eventually
from tests.support.broker import reserved_port
from tests.support.recipes import FIRMWARE


@pytest.mark.parametrize("profile", sorted((FIRMWARE / "crops").iterdir()), ids=lambda path: path.stem)
def test_crop_profiles_are_valid(profile):
    assert Growing.model_validate(tomli.loads(profile.read_text())).crop.cam == (profile.stem == "cam")


def test_telegraf_names_only_fields_that_readings_have():
    readings = tomli.loads((FIRMWARE / "telegraf/stomata.conf").read_text())["inputs"]["mqtt_consumer"][0]
    assert {readings["json_time_key"], *readings["tag_keys"], *readings["json_string_fields"]} <= set(FIELDS)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
def test_the_broker_keeps_each_device_to_its_own_topics(tmp_path, spawn):
    port, crt = reserved_port(), tmp_path / "broker.crt"
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:{HOST} -keyout broker.key"
    subprocess.run(["openssl", *request.split(), "-out", crt], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "passwords").write_text("bay-1:secret\nhomeassistant:secret\n")
    subprocess.run(["mosquitto_passwd", "-U", tmp_path / "passwords"], check=True, capture_output=True)
    shutil.copy(FIRMWARE / "broker/stomata.acl", tmp_path)
    shipped = (FIRMWARE / "broker/mosquitto.conf").read_text().replace("listener 8883", f"listener {port} {HOST}")
    local = shipped.replace("/certs/", "/").replace("/etc/mosquitto", str(tmp_path))
    (tmp_path / "mosquitto.conf").write_text(f"user {getpass.getuser()}\n{local}")
    spawn(shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin"), "-c", tmp_path / "mosquitto.conf")

    def may_publish(user, topic):
        answers, client = SimpleQueue(), Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
        client.tls_set(crt)
        client.username_pw_set(user, "secret" if user else None)
        client.on_connect = lambda _, __, ___, code, ____: code.is_failure and answers.put(False)
        client.on_publish = lambda _, __, ___, code, ____: answers.put(not code.is_failure)
        try:
            client.connect(HOST, port)
        except ConnectionRefusedError:
            return False
        client.publish(topic, "x", qos=1)
        client.loop_start()
        try:
            return answers.get(timeout=30)
        finally:
            client.disconnect()
            client.loop_stop()

    eventually(lambda: may_publish("bay-1", "stomata/bay-1/advice"))
    assert may_publish("bay-1", "homeassistant/device/stomata-bay-1/config")
    assert may_publish("bay-1", display_topic("bay-1", "leaf-1", "picture"))
    assert may_publish("homeassistant", "stomata/bay-1/command")
    assert not may_publish("bay-1", "stomata/bay-2/advice")
    assert not may_publish("homeassistant", "stomata/bay-1/advice")
    assert not may_publish(None, "stomata/bay-1/advice")
