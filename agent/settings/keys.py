"""What the page may set. No key here holds a command, a path, or the page's own address."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import tomli

from agent.config import Config
from agent.config.growing import Crop, House, Sensors

QUICKEST, SLOWEST = timedelta(minutes=1), timedelta(hours=1)  # for `schedule.every`

SENSORS = [f"climate.{name}" for name in Sensors.model_fields]  # these can only be removed
KEYS = [
    *("device_id", "timezone", "schedule.every", "notify.daily_report"),
    *(f"house.{key}" for key in House.model_fields),
    *(f"crop.{key}" for key in Crop.model_fields),
    *(f"mqtt.{key}" for key in ("host", "port", "protocol", "username", "tls", "home_assistant")),
    *(f"{sensor}.{key}" for sensor in SENSORS for key in ("topic", "path", "unit")),
    "climate.light.transmission",
    *(f"advice.max_{lever}" for lever in ("humidity_pct", "cooling_c", "shade_pct", "lamp_pct")),
]


def values_of(config: Config) -> dict[str, Any]:
    values = {key: _value(config, *key.split(".")) for key in KEYS}
    every = None if config.schedule.cron else f"{config.schedule.every / QUICKEST:g}m"
    return values | {"schedule.every": every}


def _value(table: object, *names: str) -> object:
    return _value(getattr(table, names[0], None), *names[1:]) if names else table


def crops() -> list[dict[str, Any]]:
    """The shipped presets, with every key."""
    files = sorted(Path(__file__).with_name("crops").glob("*.toml"))
    presets = [Crop(), *(Crop.model_validate(tomli.loads(file.read_text("utf-8"))["crop"]) for file in files)]
    return [preset.model_dump() for preset in presets]
