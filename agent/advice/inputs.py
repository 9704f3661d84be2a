"""Climate values from sensors' payloads. Anything doubtful is missing."""

import json
from dataclasses import dataclass
from typing import Any

import jmespath

from agent.advice.values import Climate
from agent.config.growing import Input, LampState, Sensors, Thermometer

MAX_PAYLOAD_BYTES = 16_384

# Zigbee2MQTT's keys, then those of Home Assistant and ESPHome.
_USUAL_KEYS = {
    "temperature": ("temperature", "state", "value"),
    "humidity": ("humidity", "state", "value"),
    "light": ("illuminance_lux", "illuminance", "state", "value"),
    "co2": ("co2", "state", "value"),
    "leaf_temperature": ("temperature", "state", "value"),
    "lamps": ("state", "POWER", "value"),
}
_SWITCH = {"on": 1, "true": 1, "off": 0, "false": 0}
_SCALE = {"fraction": 100, "lux": 1 / 54, "W/m2": 2.1}
_STATED_UNIT = jmespath.compile("not_null(TempUnit, unit_of_measurement, attributes.unit_of_measurement)")


def parse(name: str, sensor: Input, payload: bytes) -> float:
    """The value in the agent's own unit. A ValueError says why there is none."""
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"the payload is over {MAX_PAYLOAD_BYTES} bytes")
    text = payload.decode("utf-8-sig", "replace").strip()
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        document = text
    found = _pick(name, sensor, document)
    word = str(found).strip().lower()
    try:
        value = float(_SWITCH.get(word, word) if isinstance(sensor, LampState) else word)
    except ValueError:
        raise ValueError(f"{found!r:.40} is not a number") from None
    unit = getattr(sensor, "unit", "")
    if isinstance(sensor, Thermometer):
        unit = str(_STATED_UNIT.search(document) or unit).lstrip("°")
    value = (value - 32) / 1.8 if unit == "F" else value * _SCALE.get(unit, 1)
    low, high = sensor.range
    if not low <= value <= high:
        raise ValueError(f"{value:g} is outside {low:g} to {high:g}")
    return value


def _pick(name: str, sensor: Input, document: Any) -> Any:
    if sensor.path:
        if (found := jmespath.search(sensor.path, document)) is None:
            raise ValueError(f"there is no value at {sensor.path}")
        return found
    if not isinstance(document, dict):
        return document
    for key in _USUAL_KEYS[name]:
        if key in document:
            return document[key]
    raise ValueError("the payload is JSON without the usual key; set path")


@dataclass(frozen=True)
class _Heard:
    at: float
    value: float | None
    problem: str = ""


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
            if retained:
                self._heard.setdefault(name, _Heard(now, None, "only a retained value, of unknown age"))
                continue
            try:
                self._heard[name] = _Heard(now, parse(name, sensor, payload))
            except ValueError as error:
                self._heard[name] = _Heard(now, None, str(error))

    def problems(self, now: float) -> dict[str, str]:
        """Why each missing input is missing."""
        found = {}
        for name, sensor in self._sensors.items():
            if (heard := self._heard.get(name)) is None:
                found[name] = f"nothing heard on {sensor.topic}"
            elif heard.value is None:
                found[name] = heard.problem
            elif now - heard.at > sensor.max_age.total_seconds():
                found[name] = "the last value is too old"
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
