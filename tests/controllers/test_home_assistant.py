"""Discovery and both blueprints in real Home Assistant: `make test-home-assistant`."""

import json
import os
import shutil
from subprocess import PIPE

import pytest

from agent.mqtt.discovery import device_config
from tests.support import eventually
from tests.support.broker import reserved_port
from tests.support.recipes import FIRMWARE, RELIEF

pytestmark = pytest.mark.skipif("HASS_PYTHON" not in os.environ, reason="run by `make test-home-assistant`")

OWN = {"own_humidity": 60, "own_cooling": 26, "own_shade": 0, "own_lamps": 50}
CONTROL = {
    "advice": "sensor.stomata_bay_1_advice",
    "thermometer": "sensor.air",
    "hygrometer": "sensor.damp",
    "humidity": "humidifier.fog",
    "cooling": "climate.vents",
    **{name: f"input_number.{name}" for name in [*OWN, "shade", "lamps"]},
}


class Hass:
    def __init__(self, process):
        self.process = process

    def ask(self, **request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def state(self, entity):
        return self.ask()["states"].get(entity, [None])[0]

    def air(self, temperature, humidity, unit="°C"):
        self.ask(set={"sensor.air": [temperature, {"unit_of_measurement": unit}], "sensor.damp": [humidity, {}]})

    def setpoints(self):
        states = self.ask()["states"]
        numbers = [float(states[f"input_number.{name}"][0]) for name in ("shade", "lamps")]
        return [states["humidifier.fog"][1].get("humidity"), states["climate.vents"][1].get("temperature"), *numbers]

    def becomes(self, *expected, timeout=30):
        eventually(lambda: self.setpoints() == list(expected), timeout)


@pytest.fixture
def hass(listener, mosquitto, spawn, tmp_path):
    shutil.copytree(FIRMWARE / "controllers/home-assistant", tmp_path / "blueprints/automation/stomata")
    numbers = OWN | {"shade": 9, "lamps": 9}
    settings = {
        "http": {"server_host": "127.0.0.1", "server_port": reserved_port()},
        "input_number": {name: {"min": 0, "max": 100, "initial": value} for name, value in numbers.items()},
        "generic_hygrostat": [{"name": "fog", "humidifier": "switch.fog", "target_sensor": "sensor.damp"}],
        "climate": [{"platform": "generic_thermostat", "name": "vents", "heater": "switch.vents", "ac_mode": True,
                     "target_sensor": "sensor.air"}],
        "automation": [
            {"use_blueprint": {"path": "stomata/control.yaml", "input": CONTROL}},
            {"use_blueprint": {"path": "stomata/alerts.yaml", "input": {"notify": "notify.phone"}}},
        ],
    }  # fmt: skip
    (tmp_path / "configuration.yaml").write_text(json.dumps(settings))
    with (tmp_path / "log").open("w") as log:
        arguments = os.environ["HASS_PYTHON"], "-P", "tests/support/home_assistant.py", tmp_path, mosquitto.port
        hass = Hass(spawn(*arguments, stdin=PIPE, stdout=PIPE, stderr=log, text=True))
    hass.air(29, 45)
    hass.becomes(60, 26, 0, 50)
    yield hass
    complaints = [line for line in (tmp_path / "log").read_text().splitlines() if line.startswith(("ERROR", "WARNING"))]
    print(*complaints, sep="\n")
    ours = [line for line in complaints if "helpers.frame" not in line]  # that logger is about Home Assistant's code
    assert not [line for line in ours if any(word in line for word in ("mqtt", "automation", "template"))]


def test_the_agent_is_discovered_and_killing_it_leaves_no_offset(hass, listener, start_agent):
    agent = start_agent()
    hass.becomes(76, 24, 20, 50, timeout=120)
    assert hass.state("sensor.stomata_bay_1_advice") == "dry_air"
    assert 10 < float(hass.state("sensor.stomata_bay_1_leaf_1_open_ratio")) < 50
    assert int(hass.state("sensor.stomata_bay_1_leaf_1_closed")) > 10
    assert hass.state("binary_sensor.stomata_bay_1_problem") in ("on", "off")
    eventually(lambda: hass.state("image.stomata_bay_1_leaf_1_picture").startswith("20"))

    readings = len(listener.heard("leaf-1/reading"))
    hass.ask(call=["button", "press", {"entity_id": "button.stomata_bay_1_capture"}])
    eventually(lambda: len(listener.heard("leaf-1/reading")) > readings)

    agent.kill()
    hass.becomes(60, 26, 0, 50)


def test_offsets_follow_the_growers_setpoints_and_yield_to_the_floor_and_expiry(hass, listener):
    listener.send("/homeassistant/device/stomata-bay-1/config", device_config("bay-1", ["leaf-1"], 600), retain=True)
    listener.send("status", "online", retain=True)
    eventually(
        lambda: listener.send("advice", RELIEF | {"lamp_offset_pct": 10}) or hass.setpoints() == [76, 24, 20, 55]
    )
    hass.ask(call=["input_number", "set_value", {"entity_id": "input_number.own_humidity", "value": 80}])
    hass.air(28, 45)
    hass.becomes(88, 24, 20, 55)  # 96 would be under the floor
    for bad in [(28, 93), ("unavailable", 45), (50, 70, "°F")]:
        hass.air(*bad)
        hass.becomes(80, 26, 0, 50)
        hass.air(28, 45)
        hass.becomes(88, 24, 20, 55)
    listener.send("advice", RELIEF | {"valid_for_s": 3})
    hass.becomes(88, 24, 20, 50)
    hass.becomes(80, 26, 0, 50, timeout=70)


def test_renaming_a_camera_or_the_device_leaves_no_old_entity(hass, rig):
    def pictures():
        return [entity for entity in hass.ask()["states"] if entity.startswith("image.")]

    for device, camera in [("bay_1", "base"), ("bay_1", "tip"), ("bay_2", "tip")]:
        rig.start(camera={"id": camera}, device_id=device)
        eventually(lambda name=f"{device}_{camera}": pictures() == [f"image.stomata_{name}_picture"])
        rig.stop()


def test_alerts_reach_the_phone_as_text(hass, listener):
    alert = {"code": "check_irrigation", "camera": None, "state": "raised", "message": "Look {{ 6 * 7 }}"}
    note = eventually(lambda: listener.send("alert", alert) or hass.ask()["notes"])[0]
    assert note["message"] == "Look {{ 6 * 7 }}"
    assert "check irrigation raised" in note["title"]
