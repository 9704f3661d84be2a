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


@given(st.binary() | st.text().map(str.encode), st.sampled_from([None, "a.b", "avg(@)", "abs(@)"]))
def test_no_payload_gives_an_error_or_an_implausible_value(payload, path):
    value = heard("temperature", payload, path=path)
    assert value is None or 1 <= value <= 55


def test_vpd_matches_the_textbook():
    assert Climate(25, 70).vpd_kpa == pytest.approx(0.950, abs=0.001)
