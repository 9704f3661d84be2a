import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.advice.inputs import Inputs
from agent.advice.values import Climate
from agent.config.growing import Sensors

TASMOTA = b'{"Time":"2026-06-01T12:00:00","AM2301":{"Temperature":77.0,"Humidity":null},"TempUnit":"F"}'
ZIGBEE = b'{"battery":90,"humidity":61.5,"temperature":24.2,"illuminance":27000,"linkquality":80}'


def heard(name, payload, retained=False, age=0, **keys):
    inputs = Inputs(Sensors.model_validate({name: {"topic": "t", **keys}}))
    inputs.receive("t", payload, retained, 100)
    return next((value for value in vars(inputs.climate(100 + age)).values() if value is not None), None)


@pytest.mark.parametrize(
    ("name", "payload", "keys", "expected"),
    [
        ("temperature", b"24.5", {}, 24.5),
        ("temperature", b"\xef\xbb\xbf 24.5\r\n", {}, 24.5),
        ("temperature", b"77", {"unit": "F"}, 25),
        ("temperature", TASMOTA, {"path": "AM2301.Temperature"}, 25),
        ("temperature", '{"state":"77","attributes":{"unit_of_measurement":"°F"}}'.encode(), {}, 25),
        ("temperature", ZIGBEE, {}, 24.2),
        ("temperature", '{"state":77,"unit_of_measurement":"℉"}'.encode(), {}, 25),
        ("temperature", b'{"state":50,"unit_of_measurement":"degF"}', {"unit": "F"}, 10),
        ("temperature", b'{"state":50,"unit_of_measurement":"?"}', {"unit": "F"}, 10),
        ("temperature", '{"state":25,"unit_of_measurement":"℃"}'.encode(), {"unit": "F"}, 25),
        ("temperature", b'{"id":0,"tC":25.0,"tF":77.0}', {"unit": "F"}, 25),
        ("temperature", b'{"id":0,"tC":10.0,"tF":50.0}', {"path": "tF"}, 10),
        ("humidity", b'{"id":0,"rh":61.5}', {}, 61.5),
        ("humidity", b"100.2", {}, 100),
        ("light", b"-0.3", {"unit": "W/m2"}, 0),
        ("light", b"500", {"unit": "W/m2", "transmission": 0.7}, 735),
        ("humidity", ZIGBEE, {}, 61.5),
        ("humidity", b"0.6", {"unit": "fraction"}, 60),
        ("light", ZIGBEE, {"unit": "lux"}, 500),
        ("light", b"0", {"unit": "umol"}, 0),
        ("co2", b'"650"', {}, 650),
        ("lamps", b"ON", {}, True),
        ("lamps", b'{"POWER":"OFF"}', {}, False),
        ("lamps", b"true", {}, True),
    ],
)
def test_payloads_work_as_they_come(name, payload, keys, expected):
    assert heard(name, payload, **keys) == pytest.approx(expected)


@pytest.mark.parametrize(
    "payload",
    [b"nan", b"NaN", b"inf", b"unavailable", b"None", b"null", b"", b"true", b"0", b"77", b"[24]", b"{}", b"\xff",
     b"24" + b" " * 20_000, b"[" * 9000, b"9" * 9000],
    ids=lambda payload: str(payload[:12]),
)  # fmt: skip
def test_doubtful_values_are_missing(payload):
    assert heard("temperature", payload) is None


def test_null_retained_and_stale_values_are_missing():
    assert heard("humidity", TASMOTA, path="AM2301.Humidity") is None
    assert heard("temperature", b"24", retained=True) is None
    assert heard("temperature", b"24", age=901) is None
    assert heard("temperature", b"24", age=899) == 24


def test_a_failure_cancels_the_last_good_value_and_is_explained():
    inputs = Inputs(Sensors.model_validate({"temperature": {"topic": "t"}}))
    inputs.receive("t", b"24", False, 0)
    inputs.receive("t", b"unavailable", False, 1)
    assert inputs.climate(2) == Climate()
    assert inputs.problems(2) == {"temperature": "'unavailable' is not a number"}


def test_only_a_slight_overshoot_is_forgiven():
    assert heard("humidity", b"110") is None
    assert heard("humidity", b"0") is None
    assert heard("humidity", b"100.2", max=99) is None
    assert heard("light", b"-999", unit="umol") is None


@pytest.mark.parametrize("paths", [(None, None), ("temperature", "humidity")])
def test_values_in_separate_messages_on_one_topic_both_stand_until_one_fails(paths):
    keys = {name: {"topic": "t", "path": path} for name, path in zip(("temperature", "humidity"), paths, strict=True)}
    inputs = Inputs(Sensors.model_validate(keys))
    inputs.receive("t", b'{"temperature": 24}', False, 0)
    inputs.receive("t", b'{"humidity": 60}', False, 600)
    assert inputs.climate(601) == Climate(24, 60)
    assert "its keys are ['humidity']" in inputs.problems(901)["temperature"]
    inputs.receive("t", b'{"humidity": null}', False, 902)
    assert inputs.climate(903) == Climate()


def test_a_value_that_is_resent_unchanged_for_a_day_is_missing():
    inputs = Inputs(Sensors.model_validate({"humidity": {"topic": "t"}}))
    for hour in range(26):
        inputs.receive("t", b"45.1", False, hour * 3600)
    assert inputs.problems(25 * 3600) == {"humidity": "the value has not changed for a day"}
    inputs.receive("t", b"45.2", False, 26 * 3600)
    assert inputs.climate(26 * 3600).humidity_pct == 45.2


@given(st.binary() | st.text().map(str.encode), st.sampled_from([None, "a.b", "avg(@)", "abs(@)"]))
def test_no_payload_gives_an_error_or_an_implausible_value(payload, path):
    value = heard("temperature", payload, path=path)
    assert value is None or 1 <= value <= 55


def test_vpd_matches_the_textbook():
    assert Climate(25, 70).vpd_kpa == pytest.approx(0.950, abs=0.001)
