"""Climate values from sensors' payloads. Anything doubtful is missing."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any
from unicodedata import normalize

import jmespath

from agent.advice.values import DAY, Climate
from agent.config.growing import Input, LampState, LightMeter, Sensors, Thermometer

MAX_PAYLOAD_BYTES = 16_384
STUCK_AFTER = DAY  # no real air stays the same for so long, but a bridge will resend a dead sensor's last value

# Zigbee2MQTT's keys, Shelly's, and then those of Home Assistant and ESPHome.
_USUAL_KEYS = {
    "temperature": ("temperature", "tC", "state", "value"),
    "humidity": ("humidity", "rh", "state", "value"),
    "light": ("illuminance_lux", "illuminance", "lux", "state", "value"),
    "co2": ("co2", "state", "value"),
    "leaf_temperature": ("temperature", "tC", "state", "value"),
    "lamps": ("state", "POWER", "output", "value"),
}
_SWITCH = {"on": 1, "true": 1, "off": 0, "false": 0}
_SCALE = {"fraction": 100, "lux": 1 / 54, "W/m2": 2.1}
_STATED_UNIT = jmespath.compile("not_null(TempUnit, unit_of_measurement, attributes.unit_of_measurement, unit)")
_DEGREES = re.compile(r"(?:°|o|deg(?:rees?)?)?[ _]?(c|f)(?:elsius|ahrenheit)?", re.IGNORECASE)


class NotMentioned(ValueError):
    """The message is about something else, so the sensor's last value stands."""


def parse(name: str, sensor: Input, payload: bytes) -> float:
    """The value in the agent's own unit. A ValueError says why there is none."""
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"the payload is over {MAX_PAYLOAD_BYTES} bytes")
    text = payload.decode("utf-8-sig", "replace").strip()
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        document = text
    path = sensor.path or _usual_key(name, document)
    found = _pick(path, document, text) if path else document
    word = str(found).strip().lower()
    try:
        value = float(_SWITCH.get(word, word) if isinstance(sensor, LampState) else word)
    except ValueError:
        raise ValueError(f"{found!r:.40} is not a number") from None
    if isinstance(sensor, Thermometer):
        value = (value - 32) / 1.8 if _temperature_unit(sensor, path, document) == "F" else value
    else:
        value *= _SCALE.get(getattr(sensor, "unit", ""), 1)
    if isinstance(sensor, LightMeter):
        value *= sensor.transmission
    if abs((nearest := min(max(value, sensor.plausible[0]), sensor.plausible[1])) - value) <= sensor.overshoot(value):
        value = nearest
    low, high = sensor.range
    if not low <= value <= high:
        raise ValueError(f"{value:g} is outside {low:g} to {high:g}")
    return value


def _usual_key(name: str, document: Any) -> str | None:
    """None for a bare value."""
    if not isinstance(document, dict):
        return None
    if key := next((key for key in _USUAL_KEYS[name] if key in document), None):
        return key
    raise NotMentioned(f"the payload lacks the usual key, so set path{_keys_of(document)}")


def _pick(path: str, document: Any, text: str) -> Any:
    if (found := jmespath.search(path, document)) is not None:
        return found
    # JMESPath gives null both for a key that is absent and for a sensor that reports its own failure.
    if isinstance(document, dict) and jmespath.search(path, json.loads(text, object_hook=_name_nulls)) is None:
        raise NotMentioned(f"there is no value at {path}{_keys_of(document)}")
    raise ValueError(f"there is no value at {path}")


def _name_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: "null" if value is None else value for key, value in fields.items()}


def _keys_of(document: dict[str, Any]) -> str:
    return f"; its keys are {list(document)!a:.200}"


def _temperature_unit(sensor: Thermometer, path: str | None, document: Any) -> str:
    if path and path.rpartition(".")[2] in ("tC", "tF"):
        return path[-1]
    stated = _DEGREES.fullmatch(normalize("NFKC", str(_STATED_UNIT.search(document))).strip())
    return stated[1].upper() if stated else sensor.unit


@dataclass(frozen=True)
class _Heard:
    at: float
    value: float | None
    problem: str = ""  # beside a value, it is why later messages did not renew it
    same_since: float = 0.0


class Inputs:
    """The last word from each sensor, aged on a steady clock."""

    def __init__(self, sensors: Sensors) -> None:
        self._sensors = sensors.inputs
        self._heard: dict[str, _Heard] = {}

    @property
    def topics(self) -> set[str]:
        return {sensor.topic for sensor in self._sensors.values()}

    def receive(self, topic: str, payload: bytes, retained: bool, now: float) -> None:
        for name, sensor in self._sensors.items():
            if sensor.topic != topic:
                continue
            # A retained measurement may be of any age, but a switch's retained state is its present one.
            if retained and not isinstance(sensor, LampState):
                self._heard.setdefault(name, _Heard(now, None, "only a retained value, of unknown age"))
                continue
            last = self._heard.get(name, _Heard(now, None))
            try:
                value = parse(name, sensor, payload)
                self._heard[name] = _Heard(now, value, same_since=last.same_since if value == last.value else now)
            except NotMentioned as error:
                self._heard[name] = replace(last, problem=str(error))
            except ValueError as error:
                self._heard[name] = _Heard(now, None, str(error))

    def lose_connection(self) -> None:
        """A switch reports only its changes, and one may now be missed."""
        self._heard.pop("lamps", None)

    def problems(self, now: float) -> dict[str, str]:
        """Why each missing input is missing."""
        found = {}
        for name, sensor in self._sensors.items():
            if (heard := self._heard.get(name)) is None:
                found[name] = f"nothing heard on {sensor.topic}"
            elif heard.value is None:
                found[name] = heard.problem
            elif now - heard.at > sensor.max_age.total_seconds():
                found[name] = heard.problem or "the last value is too old"
            elif heard.at - heard.same_since > STUCK_AFTER and not isinstance(sensor, LampState):
                found[name] = "the value has not changed for a day"
        return found

    def climate(self, now: float) -> Climate:
        missing = self.problems(now)
        fresh = {name: self._heard[name].value for name in self._sensors if name not in missing}
        return Climate(
            temperature_c=fresh.get("temperature"),
            humidity_pct=fresh.get("humidity"),
            light_umol=fresh.get("light"),
            co2_ppm=fresh.get("co2"),
            leaf_temperature_c=fresh.get("leaf_temperature"),
            lamps_on=bool(fresh["lamps"]) if "lamps" in fresh else None,
        )
