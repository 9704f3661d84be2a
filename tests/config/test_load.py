from datetime import timedelta
from pathlib import Path

import pytest

from agent.config import load_config
from agent.config.reference import reference
from agent.core.errors import StomataError

ROOT = Path(__file__).parents[2]
MINIMAL = 'device_id = "bay-1"\n[[cameras]]\nid = "leaf-1"\nsource = "simulated"\n'


@pytest.fixture
def load(tmp_path):
    def load(text):
        path = tmp_path / "config.toml"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return load_config(path)

    return load


def test_defaults(load):
    config = load(MINIMAL)
    assert config.schedule.every == timedelta(minutes=10)
    assert config.database == Path("/var/lib/stomata/history.db")
    assert config.mqtt.address == ("localhost", 1883)
    assert load(MINIMAL + "[mqtt]\ntls = true").mqtt.address == ("localhost", 8883)


def test_relative_paths_start_at_the_file(load, tmp_path):
    config = load('data_dir = "data"\n' + MINIMAL.replace("simulated", "leaves"))
    assert (config.data_dir, config.cameras[0].source) == (tmp_path / "data", str(tmp_path / "leaves"))


def test_a_file_saved_on_windows_means_the_same(load):
    assert load(MINIMAL.replace("\n", "\r\n").encode("utf-8-sig")) == load(MINIMAL)


def test_all_errors_come_at_once(load):
    with pytest.raises(StomataError) as raised:
        load(
            MINIMAL.replace("bay-1", "bay/1") + 'widht = 3\n[schedule]\nevery = 10\n[mqtt]\nport = 70000\ndata_dir = ""'
        )
    for expected in [
        "device_id: 'bay/1' must be",
        "cameras[0].widht: unknown key; did you mean width?",
        "schedule.every: 10 is not a duration",
        "mqtt.port: should be less than or equal to 65535",
        "mqtt.data_dir: unknown key; move it above the first table",
    ]:
        assert expected in str(raised.value)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ("width = 640", "both width and height"),
        ('[[cameras]]\nid = "leaf-1"\nsource = "x"', "more than one camera has the id leaf-1"),
        ('[cameras.lamp]\ntype = "gpio"\nline = 3', "takes chip and line"),
        ('[schedule]\nevery = "0.5s"', "one second"),
        ('[schedule]\nevery = "1m"\ncron = "* * * * *"', "not both"),
        ('[schedule]\ncron = "0 8 * * 1-5"', "weekdays as names"),
        ('[schedule]\ncron = "0 8 1 * mon"', "not both"),
        ('[schedule]\ncron = "0 8 30 2 *"', "never comes"),
        ('[schedule]\ncron = "61 8 * * *"', "schedule.cron"),
        ('[mqtt]\nhost = "mqtt://broker"', "bare host name"),
        ('[mqtt]\nca_file = "ca.pem"', "needs tls"),
        ("[mqtt\n", "line 5"),
        ("burst =\xa03", r"burst =\\xa03"),
        ("#" * 1_000_001, "too large"),
    ],
    ids=lambda text: text[:30],
)
def test_mistakes_are_named(load, extra, cause):
    with pytest.raises(StomataError, match=cause):
        load(MINIMAL + extra)


def test_unreadable_files_are_named(load, tmp_path):
    with pytest.raises(StomataError, match="not UTF-8"):
        load(MINIMAL.encode("utf-16"))
    with pytest.raises(StomataError, match="No such file"):
        load_config(tmp_path / "missing.toml")


def test_the_shipped_examples_load(load):
    assert load_config(ROOT / "firmware_config/config.example.toml").cameras[0].live
    profiles = list((ROOT / "firmware_config/microscopes").glob("*.toml"))
    assert profiles
    for profile in profiles:
        assert load('device_id = "a"\n' + profile.read_text()).cameras[0].live


def test_the_reference_is_current():
    assert "| `burst` | `3` | A whole number, at least 1 and at most 30 |" in reference()
    assert (ROOT / "docs/configuration.md").read_text() == reference(), "run `make docs`"
