import json
import random
import re
import subprocess
import sys
from stat import S_IMODE

import pytest

from agent.config import load_config
from agent.core.errors import StomataError
from agent.mqtt.connection import Message
from agent.settings.addresses import check_address
from agent.settings.file import ConfigFile
from agent.settings.network import open_to_the_network
from agent.settings.sensors import candidates
from tests.support import eventually
from tests.support.manual import ROOT
from tests.support.webhook import SECRET

CAMERA = 'cameras = [{ id = "leaf-1", source = "simulated" }]\n'


def test_settings_are_refused_without_the_password_and_from_other_sites(installation, webhook):
    before, page = installation.path.read_text(), installation.start().page
    asks = {"/actions/settings": {"values": {"crop.name": "x"}}, "/actions/addresses": {"url": webhook.url}}
    for path, body in (asks | {"/actions/addresses/1/delete": {}, "/api/settings/sensors": None}).items():
        assert page.ask(path, body).status == 401
        for foreign in {"Origin": "http://elsewhere.example"}, {"Sec-Fetch-Site": "cross-site"}:
            assert page.ask(path, body, installation.signed | foreign).status == 403
    assert page.ask("/api/settings").status == 401
    assert installation.path.read_text() == before

    installation.stop()
    installation.path.write_text(before := before.replace('password_file = "web-password"', ""))
    installation.start()
    for path, body in asks.items():
        assert "needs a password" in page.ask(path, body).json["error"]
    assert installation.path.read_text() == before and not webhook.attempts


def test_a_bad_setting_names_its_cause_and_changes_nothing(installation, rig):
    before, daemon = installation.path.read_text(), installation.start().service.daemon
    forbidden = "web.host", "web.password_file", "data_dir", "model.path", "notify.urls_file", "mqtt.password_file"
    for key in (*forbidden, "cameras.leaf-1", "cameras.0.reset_command", "climate.light", "mqtt"):
        assert "cannot set" in installation.post("settings", values={key: "x"})
    for values, cause in [
        ({"house.latitude": 52}, "both latitude and longitude"),
        ({"crop.hot_c": "warm"}, "crop.hot_c"),
        ({"device_id": None}, "device_id: is required"),
        ({"crop.name": 'x"\n[web]'}, "pattern"),
        ({"schedule.every": "3000d"}, "one hour"),
        ({"mqtt.tls": False}, "Connection refused"),
    ]:
        assert cause in installation.post("settings", values=values)
    assert "not plugged in" in installation.post("settings", cameras={"leaf-1": "/dev/random"})
    assert "cameras" in installation.post("settings", cameras={"leaf-1": None})
    rig.breaks("camera-dead")
    assert "/dev/null" in installation.post("settings", cameras={"leaf-1": "null"})
    assert installation.path.read_text() == before and installation.service.daemon is daemon


def test_cameras_are_added_and_removed_and_an_edit_by_hand_is_kept(installation, rig):
    before = installation.start().path.read_text()
    installation.path.write_text(before.replace('"10m"', '"7m"'))
    assert not installation.post("settings", cameras={"leaf-1": "null", "leaf-2": "zero"})
    assert installation.path.with_suffix(".toml.last-good").read_text() == before
    assert installation.get("settings")["values"]["schedule.every"] == "7m"
    eventually(lambda: rig.rows("SELECT * FROM readings WHERE camera = 'leaf-2' AND status = 'ok'"))
    assert "already" in installation.post("settings", cameras={"leaf-3": "zero"})
    assert not installation.post("settings", cameras={"leaf-1": None})
    assert [camera["id"] for camera in installation.get("now")["cameras"]] == ["leaf-2"]


def test_a_microscope_that_the_config_names_in_another_way_is_not_free(installation, tmp_path):
    (by_id := tmp_path / "by-id").symlink_to("/dev/null")
    installation.path.write_text(re.sub("(?m)^source = .*", f'source = "{by_id}"', installation.path.read_text()))
    ports = installation.start().get("settings")["ports"]
    assert ports == [{"name": "null", "camera": "leaf-1"}, {"name": "zero", "camera": None}]
    assert "already leaf-1" in installation.post("settings", cameras={"leaf-2": "null"})


def test_settings_that_do_not_start_are_undone_and_measuring_goes_on(installation, rig):
    before = installation.start().path.read_text()
    installation.path.write_text(before.replace('"web-password"', '"no-such-file"'))
    assert not installation.post("settings", values={"crop.name": "basil"})
    [alert] = [each for each in installation.get("now")["health"]["faults"] if each["code"] == "settings_undone"]
    assert "no-such-file" in alert["message"]
    assert installation.path.read_text() == before
    assert "basil" in installation.path.with_suffix(".toml.refused").read_text()
    rig.next_reading()


def test_secrets_are_stored_apart_never_shown_and_sent_nowhere_else(installation, mosquitto, webhook, tmp_path, caplog):
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "accounts", "bay-1", SECRET], check=True)
    mosquitto.start(f"password_file {tmp_path}/accounts")
    broker = {"mqtt.port": mosquitto.port, "mqtt.username": "bay-1"}
    assert "refused" in installation.start().post("settings", values=broker, broker_password="wrong")
    assert not (tmp_path / "mqtt-password").exists()
    assert not installation.post("settings", values=broker, broker_password=SECRET)
    eventually(lambda: installation.service.daemon.link.connected)
    assert "password again" in installation.post("settings", values={"mqtt.port": webhook.server_port})

    webhook.status = 404
    assert "status 404" in installation.post("addresses", url=webhook.url)
    webhook.status = 200
    assert not installation.post("addresses", url=webhook.url)
    assert {S_IMODE((tmp_path / name).stat().st_mode) for name in ("mqtt-password", "notify-urls")} == {0o600}
    shown = [installation.get(path) for path in ("settings", "now", "cameras/leaf-1/guide", "cameras/leaf-1/history")]
    assert SECRET not in json.dumps(shown) + installation.path.read_text() + caplog.text
    assert not installation.post(f"addresses/{shown[0]['channels'][0]['id']}/delete")
    assert installation.get("settings")["channels"] == []


@pytest.mark.parametrize(
    "url",
    ["", "https://x", "syslog://", "json://x\njson://y", "mailtos://x?pgpkey=key.asc", "json://x?to=a;template=b"],
)
def test_the_page_takes_no_address_that_could_name_a_file(url):
    with pytest.raises(StomataError):
        check_address(url)


KILLED = """
import os, sys
from pathlib import Path
from agent.settings.file import ConfigFile

file = ConfigFile(Path(sys.argv[1]))
text = file.edited({"crop.name": "basil"})
for step in range(1, 100):
    if not (child := os.fork()):
        steps = iter(range(step))
        def count(frame, event, _):
            if frame.f_code.co_filename.endswith("files.py"):
                if next(steps, None) is None:
                    os.kill(os.getpid(), 9)
                return count
        sys.settrace(count)
        file.save(text)
        os._exit(0)
    killed = os.waitpid(child, 0)[1]
    print(ConfigFile(file.path).config.crop.name, flush=True)
    if not killed:
        break
"""


def test_a_kill_at_any_line_of_saving_leaves_the_old_config_or_the_new(installation):
    done = subprocess.run([sys.executable, "-c", KILLED, installation.path], cwd=ROOT, capture_output=True, text=True)
    found = done.stdout.split()
    assert done.returncode == 0 and len(found) > 20
    assert found == sorted(found, reverse=True) and (found[0], found[-2]) == ("generic", "basil")


@pytest.mark.parametrize(
    "text",
    [
        f'\ufeffdevice_id = "a"\r\n{CAMERA}[house] # ours\r\nlatitude = 1\r\nlongitude = 2',
        f'device_id = "a"\n{CAMERA}house = {{ latitude = 1, longitude = 2 }} # ours\n',
        f'device_id = "a"\n{CAMERA}house.latitude = 1 # ours\nhouse.longitude = 2\n',
        f'device_id = "a"\n{CAMERA}[climate.co2]\ntopic = "c"\n[house] # ours\nlongitude = 2\nlatitude = 1\n'
        '[climate.lamps]\ntopic = "l"\n',
    ],
)
def test_a_file_is_edited_however_it_was_laid_out(tmp_path, text):
    (real := tmp_path / "real.toml").write_bytes(text.encode())
    real.chmod(0o640)
    (path := tmp_path / "config.toml").symlink_to(real)
    file, name = ConfigFile(path), 'Ünï "x" \\ # [web]'
    edits = {"timezone": "UTC", "house.latitude": 5.5, "house.co2_enriched": True, "crop.name": name}
    file.save(
        file.edited(
            edits
            | {"climate.light.topic": "h", "climate.light.unit": "lux", "climate.co2": None, "cameras.b": "simulated"}
        )
    )
    config = load_config(real)
    assert (config.house.latitude, config.house.longitude, config.crop.name) == (5.5, 2, name)
    assert (config.climate.light.topic, config.climate.co2, len(config.cameras)) == ("h", None, 2)
    assert "# ours" in real.read_text() and S_IMODE(real.stat().st_mode) == 0o640


def test_any_order_of_saves_can_be_made(installation):
    luck = random.Random(0)
    choices = [{"timezone": "UTC"}, {"crop.name": "x"}, {"advice.max_shade_pct": 5}, {"notify.urls_file": "u"}]
    choices += [{f"climate.{name}.topic": "t", f"climate.{name}.path": "p"} for name in ("co2", "humidity", "lamps")]
    choices += [{"cameras.b": "simulated"}]
    made = set()
    for _ in range(80):
        edits = choices[pick := luck.randrange(len(choices))]
        made ^= {pick}
        file = ConfigFile(installation.path)
        file.save(file.edited(edits if pick in made else {".".join(key.split(".")[:2]): None for key in edits}))
    text = installation.path.read_text()
    example = (ROOT / "firmware_config/config.example.toml").read_text()
    assert all(comment in text for comment in re.findall("# .*", example))


@pytest.mark.parametrize(
    ("topic", "payload", "found"),
    [
        (
            "z2m/bay",
            '{"temperature": 21.5, "battery": 90}',
            [("temperature", "temperature", "C"), ("battery", None, None)],
        ),
        ("esp/sensor/humidity/state", "0.61", [(None, "humidity", "fraction")]),
        ("shelly/status", '{"temperature:0": {"tF": 50}}', [('"temperature:0".tF', "temperature", "F")]),
        ("bay/ppfd", '{"value": "420"}', [("value", "light", "umol")]),
        ("bay/light", "420", [(None, "light", None)]),
        ("stat/lamp/POWER", "ON", [(None, "lamps", None)]),
        ("other", '{"token": "abc", "x": NaN, "y": 1e999, "z": [1], "n": null}', []),
        ("deep", '{"a":' * 5000, []),
    ],
    ids=lambda value: str(value)[:20],
)
def test_sensors_are_recognised_in_what_is_heard(topic, payload, found):
    heard = candidates([Message(topic, payload.encode(), False)])
    assert [(each["path"], each["kind"], each["unit"]) for each in heard] == found


def test_installing_again_keeps_the_password(installation):
    told = open_to_the_network(installation.path)
    assert installation.path.with_name("web-password").read_text().strip() == installation.password
    assert ".local:" in told and installation.password not in told
    assert load_config(installation.path).web.host == "0.0.0.0"
