"""The device as Home Assistant's MQTT discovery describes it."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from agent.advice.message import VALID_FOR_S
from agent.core.command import MODES

Component = dict[str, Any]

_OFFSETS = {  # no device class: Home Assistant would convert a difference of 2 °C to 35.6 °F
    "humidity_offset_pct": ("Humidity offset", "%"),
    "temperature_offset_c": ("Temperature offset", "K"),
    "light_offset_pct": ("Light offset", "%"),
}


def display_topic(device: str, camera: str, name: str) -> str:
    """Outside stomata/, so that controllers and loggers meet neither a JPEG nor a repeated reading."""
    return f"stomata-ha/{device}/{camera}/{name}"


def device_config(device: str, cameras: Sequence[str], longest_gap_s: float) -> dict[str, Any]:
    own = f"stomata/{device}"
    advice = {"state_topic": f"{own}/advice", "expire_after": VALID_FOR_S}
    health = {"state_topic": f"{own}/health", "entity_category": "diagnostic"}
    components = {
        "advice": _sensor("Advice", "cause", **advice, json_attributes_topic=f"{own}/advice"),
        **{key: _number(name, key, unit, **advice) for key, (name, unit) in _OFFSETS.items()},
        "vpd_limit": _number("VPD limit", "vpd_limit_kpa", "kPa", **advice),
        "deficit_limit": _number("Humidity deficit limit", "humidity_deficit_limit_g_m3", "g/m³", **advice),
        "problem": {
            "platform": "binary_sensor",
            "name": "Problem",
            "device_class": "problem",
            "value_template": "{{ 'ON' if value_json.fault_count else 'OFF' }}",
            "json_attributes_topic": f"{own}/health",
            "json_attributes_template": "{{ {'faults': value_json.faults, 'trust': value_json.trust} | tojson }}",
            **health,
        },
        "mode": {
            "platform": "select",
            "name": "Mode",
            "options": list(MODES),
            "state_topic": f"{own}/health",
            "value_template": "{{ value_json.mode }}",
            "command_topic": f"{own}/command",
            "command_template": '{"action": "{{ value }}"}',
        },
        "provider": _sensor("Model runs on", "provider", **health),
        "outbox": _number("Undelivered messages", "outbox_depth", None, **health),
        "disk": _number("Free disk", "disk_free_mb", "MB", device_class="data_size", **health),
        "capture": _button("Capture", own, action="capture"),
        "pause": _button("Pause", own, action="pause"),
        "resume": _button("Resume", own, action="resume"),
        "test_advice": _button("Test advice", own, action="test_advice"),
    }
    for camera in cameras:
        state = {"state_topic": display_topic(device, camera, "reading"), "expire_after": int(3 * longest_gap_s + 60)}
        parts = {
            "ratio": _percent(f"{camera} open ratio", "open_ratio", **state),
            "opening": _percent(f"{camera} relative opening", "relative_opening", **state),
            "width_px": _number(f"{camera} pore width in pixels", "mean_pore_width_px", "px", **state),
            "width_um": _number(f"{camera} pore width", "mean_pore_width_um", "µm", **state),
            **{key: _number(f"{camera} {key}", key, None, **state) for key in ("open", "closed", "unreadable")},
            "status": _sensor(f"{camera} status", "status", **state),
            "picture": {
                "platform": "image",
                "name": f"{camera} picture",
                "image_topic": display_topic(device, camera, "picture"),
            },
            "changed": _button(f"{camera} leaf changed", own, action="leaf_changed", camera=camera),
        }
        components |= {f"camera_{camera}_{key}": part for key, part in parts.items()}
    release = version("stomata-agent")
    return {
        "device": {"identifiers": [f"stomata-{device}"], "name": f"Stomata {device}", "sw_version": release},
        "origin": {"name": "stomata-agent", "sw_version": release},
        "availability_topic": f"{own}/status",
        "components": {key: part | {"unique_id": f"stomata/{device}/{key}"} for key, part in components.items()},
    }


def _sensor(name: str, key: str, **more: Any) -> Component:
    return {"platform": "sensor", "name": name, "value_template": f"{{{{ value_json.{key} }}}}", **more}


def _number(name: str, key: str, unit: str | None, **more: Any) -> Component:
    return _sensor(name, key, state_class="measurement", **({"unit_of_measurement": unit} if unit else {}), **more)


def _percent(name: str, key: str, **more: Any) -> Component:
    template = f"{{{{ none if value_json.{key} is none else (100 * value_json.{key}) | round(1) }}}}"
    return _number(name, key, "%", value_template=template, **more)


def _button(name: str, own: str, **command: str) -> Component:
    return {"platform": "button", "name": name, "command_topic": f"{own}/command", "payload_press": json.dumps(command)}
