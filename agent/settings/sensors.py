"""Finds the values in what is heard on the broker, and guesses what each measures. Other text is never passed on."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from math import isfinite
from typing import Any

from agent.advice.inputs import parse
from agent.config.growing import Thermometer
from agent.mqtt.connection import Message

MOST_IN_A_MESSAGE, DEEPEST = 24, 4

# The first that fits the value's own name, or else its topic.
_NAMES = {
    "": r"batt|volt|link|rssi|dew|calib|soil|time|unit",
    "leaf_temperature": r"leaf.*temp|temp.*leaf|object.?temp",
    "temperature": r"temp|\bt[cf]\b",
    "humidity": r"humid|\brh\b",
    "co2": r"co2|carbon.?dioxide",
    "light": r"lux|illumin|ppfd|\bpar\b|umol|radiation|light",
}


def candidates(messages: Iterable[Message]) -> list[dict[str, Any]]:
    found = []
    for message in sorted(messages, key=lambda message: message.topic):
        document: Any = (text := message.payload.decode("utf-8-sig", "replace").strip())
        with suppress(ValueError, RecursionError):
            document = json.loads(text)
        for steps, value in islice(_values(document, ()), MOST_IN_A_MESSAGE):
            path = ".".join(
                step if re.fullmatch(r"[A-Za-z_]\w*", step, re.ASCII) else json.dumps(step) for step in steps
            )
            name = " ".join(steps[-1:])
            name = message.topic if name in ("", "value", "state") else name
            kind = "lamps" if isinstance(value, str) else _kind(name.lower().replace("_", " "))
            unit = _unit(kind, name.lower(), value, message, path)
            found.append({"topic": message.topic, "path": path or None, "value": value, "kind": kind, "unit": unit})
    return found


def _values(node: Any, steps: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], float | str]]:
    if isinstance(node, dict):
        for key, inner in node.items() if len(steps) < DEEPEST else ():
            yield from _values(inner, (*steps, key))
    elif isinstance(node, bool | str) and str(node).lower() in ("on", "off", "true", "false"):
        yield steps, "on" if str(node).lower() in ("on", "true") else "off"
    else:
        with suppress(TypeError, ValueError, OverflowError):
            if isfinite(number := float(node)) and abs(number) < 200_000:
                yield steps, number


def _kind(name: str) -> str | None:
    return next((kind for kind, pattern in _NAMES.items() if re.search(pattern, name)), None) or None


def _unit(kind: str | None, name: str, value: Any, message: Message, path: str) -> str | None:
    """None where the grower must say."""
    if kind in ("temperature", "leaf_temperature"):
        try:
            as_read = parse(kind, Thermometer(topic="any", path=path or None), message.payload)
        except ValueError:
            return "F" if value > Thermometer.plausible[1] else "C"
        return "C" if as_read == value else "F"
    if kind == "humidity":
        return "fraction" if value <= 1 else "%"
    if kind == "light":
        units = {"lux": "lux|illumin", "umol": r"ppfd|par(?![a-z])|umol", "W/m2": "radiation"}
        return next((unit for unit, pattern in units.items() if re.search(pattern, name)), None)
    return "ppm" if kind == "co2" else None
