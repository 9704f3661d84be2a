"""The kinds of value that configuration keys hold."""

import os
import re
from datetime import timedelta, tzinfo
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo
from tzlocal import get_localzone

from agent.core.clock import parse_duration
from agent.core.errors import StomataError

SIMULATED = "simulated"


class Section(BaseModel):
    """A TOML table. Each field's docstring is its entry in docs/configuration.md."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        validate_default=True,
    )


def default(written: object) -> Any:
    """A default spelled as it would be in the file, such as "10m" for a duration."""
    return Field(default=written)


def local_zone() -> tzinfo:
    try:
        return get_localzone()
    except (KeyError, ValueError, OSError):
        named = f"TZ={os.environ['TZ']}" if os.environ.get("TZ") else "This machine's setting"
        raise StomataError(
            f'{named} does not name a time zone; give one like "Europe/Amsterdam" there, or as `timezone` in the config'
        ) from None


def _id(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", text):
        raise ValueError(f"{text!r} must be 1 to 64 letters, digits, '-' or '_'")
    return text


def _duration(value: object) -> timedelta:
    duration = value if isinstance(value, timedelta) else parse_duration(value)
    if not timedelta(seconds=1) <= duration <= timedelta(days=3660):
        raise ValueError("must be between one second and ten years")
    return duration


def _path(value: object, info: ValidationInfo) -> Path:
    if not isinstance(value, str | Path) or not value or "\0" in str(value):
        raise ValueError(f"{value!r} is not a path")
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    try:
        return folder / Path(value).expanduser()
    except RuntimeError as error:
        raise ValueError(f"{value!r} names an unknown home folder") from error


def _source(text: str, info: ValidationInfo) -> str:
    return text if text == SIMULATED else str(_path(text, info))


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f'{name!r} is not a time zone; write one like "Europe/Amsterdam"') from None
    return name


def _time_of_day(text: str) -> str:
    if not re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]", text):
        raise ValueError(f'{text!r:.60} is not a time of day; write one like "07:00"')
    return text.zfill(5)


def _host(name: str) -> str:
    if not re.fullmatch(r"[\w.%:-]{1,253}", name) or name.count(":") == 1:
        raise ValueError(f"{name!r} must be a bare host name or address, with no scheme or port")
    return name


Id = Annotated[str, AfterValidator(_id)]
Duration = Annotated[timedelta, BeforeValidator(_duration)]
FilePath = Annotated[Path, BeforeValidator(_path)]  # a relative one starts at the config file's folder
Source = Annotated[str, AfterValidator(_source)]
ZoneName = Annotated[str, AfterValidator(_zone)]
TimeOfDay = Annotated[str, AfterValidator(_time_of_day)]
Host = Annotated[str, AfterValidator(_host)]
Port = Annotated[int, Field(ge=1, le=65535)]
Argv = Annotated[list[str], Field(min_length=1)]
