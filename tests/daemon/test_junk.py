"""Whatever the parsers are fed, they give a sound value or an error that says where the fault lies."""

import json
import re
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.advice.inputs import Inputs
from agent.config import Config, load_config
from agent.config.growing import Sensors
from agent.config.load import section_in
from agent.core.command import Command
from agent.core.errors import StomataError

SOUND = {
    "": 'device_id = "bay-1"',
    "cameras": 'id = "leaf-1"\nsource = "simulated"',
    "cameras.lamp": 'type = "gpio"\nchip = "/dev/gpiochip0"\nline = 3',
    "house": 'lighting = "sun_and_lamps"\nlatitude = 52.0\nlongitude = 4.5',
    **{f"climate.{name}": 'topic = "house/a"' for name in Sensors.model_fields},
    "climate.light": 'topic = "house/a"\nunit = "lux"',
}
NEARLY = [
    "",
    " ",
    "10",
    "0s",
    "999999w",
    "1,5m",
    "* * * * *",
    "*/0 * * * *",
    "6-22",
    "06:00+01:00-22:00",
    "~x/y",
    "a[",
    "\0",
    ".",
]
TEXT = st.sampled_from(NEARLY) | st.text(max_size=12)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)
WRITTEN = VALUES.map(json.dumps) | st.sampled_from(["nan", "inf", "06:00:00", "2027-01-01", "{}", "1e400", "9" * 400])


def keys_of(section, table=""):
    for key, field in section.model_fields.items():
        if inner := section_in(field.annotation):
            yield from keys_of(inner, f"{table}.{key}".lstrip("."))
        else:
            yield table, key


def toml(tables):
    headers = {"": "", "cameras": "[[cameras]]"}
    return "".join(f"{headers.get(name, f'[{name}]')}\n{lines}\n" for name, lines in tables.items())


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    (file := tmp_path_factory.mktemp("junk") / "config.toml").write_text(toml(SOUND))
    load_config(file)
    return file


@settings(max_examples=600)
@given(st.sampled_from(list(keys_of(Config))), WRITTEN)
def test_junk_in_any_key_of_a_sound_config_is_taken_or_located(file, place, junk):
    table, key = place
    others = re.sub(f"(?m)^{key} = .*", "", SOUND.get(table, ""))
    file.write_text(toml(SOUND | {table: f"{others}\n{key} = {junk}"}))
    try:
        assert load_config(file).cameras
    except StomataError as error:
        located = str(error).removeprefix(str(file))
        assert key in located or f"{table.split('.')[-1]}: " in located or re.search(r"at (line|end)", located)


@given(st.integers(0, len(toml(SOUND))), st.integers(0, 20), st.binary(max_size=8))
def test_a_corrupted_config_is_named_and_left_as_it_was(file, at, cut, junk):
    sound = toml(SOUND).encode()
    file.write_bytes(data := sound[:at] + junk + sound[at + cut :])
    try:
        assert load_config(file).cameras
    except StomataError as error:
        assert str(error).startswith(str(file))
    assert file.read_bytes() == data


ACTIONS = get_args(Command.model_fields["action"].annotation)


@given(st.dictionaries(st.sampled_from(["action", "camera", "Camera"]), st.sampled_from(ACTIONS) | VALUES))
def test_a_command_is_exactly_what_was_sent_or_is_refused_by_key(sent):
    try:
        command = Command.parse(json.dumps(sent).encode())
    except StomataError as error:
        assert re.search("(?i)action|camera|JSON", str(error))
    else:
        assert command.model_dump(exclude_unset=True) == sent and command.action in ACTIONS


KEYS = st.sampled_from(["temperature", "humidity", "co2", "state", "value", "TempUnit", "unit_of_measurement"])


@settings(max_examples=300)
@given(VALUES | st.dictionaries(KEYS, VALUES | st.integers(0, 99)), st.sampled_from([None, "state", "max(*)", "[0]"]))
def test_a_sensor_gives_a_plausible_value_or_a_reason_and_the_next_one_counts(payload, path):
    keys = {name: {"topic": "t", "path": path} for name in ("temperature", "humidity", "co2")}
    inputs = Inputs(sensors := Sensors.model_validate(keys | {"leaf_temperature": {"topic": "other"}}))
    inputs.receive("t", json.dumps(payload).encode(), False, 0)
    inputs.receive("other", b"21.5", False, 0)
    climate, problems = inputs.climate(1), inputs.problems(1)
    for name, value in zip(keys, (climate.temperature_c, climate.humidity_pct, climate.co2_ppm), strict=True):
        low, high = sensors.inputs[name].range
        assert problems[name] if value is None else low <= value <= high
    assert climate.leaf_temperature_c == 21.5
