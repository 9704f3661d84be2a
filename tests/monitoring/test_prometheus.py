"""The shipped scrape config, rules and dashboard, in a real Prometheus that scrapes three daemons."""

import json
import re
import subprocess
from contextlib import ExitStack, suppress
from urllib.parse import urlencode, urlsplit

import pytest
import yaml

from tests.manual.test_interfaces import names, section, table
from tests.support import eventually
from tests.support.broker import reserved_port
from tests.support.client import Client
from tests.support.manual import ROOT
from tests.support.rig import Rig
from tests.support.stored import store_reading

SHIPPED = ROOT / "firmware_config/monitoring"
PASSWORD = "the site's password"
SENSORS = {name: {"topic": "house/air"} for name in ("temperature", "humidity")}
SENSORS["light"] = {"topic": "house/air", "path": "ppfd", "unit": "umol"}


def write_config(folder, pages):
    """Only the addresses and the waits differ from what is shipped."""
    config = yaml.safe_load((SHIPPED / "prometheus.yml").read_text()) | {"global": {"evaluation_interval": "1s"}}
    [job] = config["scrape_configs"]
    job["scrape_interval"] = "3s"
    for entry, page in zip(job["static_configs"], pages, strict=True):
        entry["targets"] = [urlsplit(page.url).netloc]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    (folder / "stomata-rules.yml").write_text(
        re.sub(r"for: \w+", "for: 0s", (SHIPPED / "stomata-rules.yml").read_text())
    )


@pytest.fixture
def site(tmp_path, mosquitto, listener, monkeypatch):
    """The first device is well, the second has no broker, and the third has a dead camera."""
    (password := tmp_path / "stomata-password").write_text(PASSWORD)
    with ExitStack() as undo:
        rigs = []
        for number in (1, 2, 3):
            (folder := tmp_path / str(number)).mkdir()
            rigs.append(rig := Rig(folder, reserved_port() if number == 2 else mosquitto.port))
            undo.callback(rig.stop)
            monkeypatch.setenv("FAKE_HARDWARE", str(rig.hardware))
            if number == 3:
                rig.breaks("camera-dead")
            web = {"port": 0, "password_file": password}
            rig.start(device_id=f"bay-{number}", web=web, climate=SENSORS).reading(1)
        write_config(tmp_path, [rig.page() for rig in rigs])
        address = f"127.0.0.1:{reserved_port()}"
        flags = f"--config.file={tmp_path}/prometheus.yml", f"--storage.tsdb.path={tmp_path}/tsdb"
        prometheus = subprocess.Popen(["prometheus", *flags, f"--web.listen-address={address}"])
        undo.callback(prometheus.wait)
        undo.callback(prometheus.kill)

        def query(expression):
            with suppress(ConnectionError):
                answer = Client(f"http://{address}").ask(f"/api/v1/query?{urlencode({'query': expression})}")
                assert answer.status in (200, 503), answer.body
                return answer.json["data"]["result"] if answer.status == 200 else []
            return []

        yield rigs, query


def test_every_panel_has_data_and_every_rule_fires_for_the_right_device(site, listener):
    (well, cut_off, broken), query = site

    def firing():
        return {
            (each["metric"]["alertname"], each["metric"]["device"]) for each in query('ALERTS{alertstate="firing"}')
        }

    store_reading(well)
    eventually(lambda: well.daemon.link.connected)
    eventually(
        lambda: (
            listener.send("/house/air", {"temperature": 25, "humidity": 60, "ppfd": 400})
            or well.daemon.sensors.climate.light_umol
        )
    )
    # Devices are scraped at different moments, so another's series may come first.
    eventually(lambda: query('stomata_light_moles_per_square_meter_second{device="bay-1"}'), 90)
    shown = {}
    for panel in json.loads((SHIPPED / "dashboard.json").read_text())["panels"]:
        for target in panel["targets"]:
            series = eventually(lambda target=target: query(target["expr"].replace("$device", "(bay-1|bay-3)")), 90)
            assert "bay-2" not in {each["metric"]["device"] for each in series}
            assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= series[0]["metric"].keys()
            shown[panel["title"]] = {each["metric"]["device"]: float(each["value"][1]) for each in series}
    expected = {"Vapour pressure deficit": 1.27, "Light": 400, "Pore width": 3.0, "Relative humidity": 0.6}
    assert {title: shown[title]["bay-1"] for title in expected} == pytest.approx(expected)
    assert shown["Pore width against its own widest"] == {"bay-1": 0.62}
    eventually(lambda: len(query("up == 1")) == 3 and firing() == {("StomataAlert", "bay-3")}, 90)

    exported = well.page().ask("/metrics", headers={"Authorization": f"Bearer {PASSWORD}"}).body.decode()
    listed = names(*(row[1] for row in table(section("monitoring.md", "Metrics"))))
    assert set(re.findall(r"# TYPE stomata_(\w+)", exported)) == set(listed)

    cut_off.command("advise")
    cut_off.command("pause")
    broken.stop()
    well.daemon.scheduler.tick = lambda: None  # it takes no more pictures
    well.clock.advance(1800)
    alerts = {
        "DeviceDown": "bay-3",
        "AdviceNotDelivered": "bay-2",
        "PausedForLong": "bay-2",
        "ReadingsOverdue": "bay-1",
    }
    eventually(lambda: firing() == {(f"Stomata{name}", device) for name, device in alerts.items()}, 90)
    assert query("stomata_open_ratio") == []


def test_the_files_are_sound_as_shipped():
    subprocess.run(["promtool", "check", "config", "--syntax-only", SHIPPED / "prometheus.yml"], check=True)
    subprocess.run(["promtool", "check", "rules", SHIPPED / "stomata-rules.yml"], check=True)
