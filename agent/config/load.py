"""Reads the TOML file and explains everything that is wrong with it at once."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

import tomli
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from agent.config.schema import Config
from agent.config.values import Section
from agent.core.errors import StomataError

MAX_BYTES = 1_000_000


def load_config(path: Path) -> Config:
    return parse_config(read_config(path), path)


def read_config(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise StomataError(f"{path} is over 1 MB, too large for a config file")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise StomataError(f"Cannot read the config file {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise StomataError(f"{path} is not UTF-8 text; save it with that encoding") from error


def parse_config(text: str, path: Path, called: str | None = None) -> Config:
    try:
        return Config.model_validate(tomli.loads(text), context={"folder": path.absolute().parent})
    except ValidationError as error:
        problems = "".join(f"\n  {_key(problem)}: {_cause(problem)}" for problem in error.errors())
        raise StomataError(f"{called or path} needs correcting:{problems}") from error
    except (ValueError, RecursionError) as error:
        raise StomataError(f"{path} is not valid TOML: {error}{_line_of(error)}") from error


def _line_of(error: Exception) -> str:
    """Escaped, so that a curly quote or an invisible space shows."""
    if not isinstance(error, tomli.TOMLDecodeError):
        return ""
    return f"\n  {error.doc.split(chr(10))[error.lineno - 1]!a:.120}"


def section_in(annotation: Any) -> type[Section] | None:
    """The table that a field holds, be it optional or repeated."""
    for kind in get_args(annotation) or [annotation]:
        if isinstance(kind, type) and not get_args(kind) and issubclass(kind, Section):
            return kind
    return None


def _key(problem: ErrorDetails) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem["loc"]).removeprefix(".")


def _cause(problem: ErrorDetails) -> str:
    match problem["type"]:
        case "missing":
            return "is required"
        case "extra_forbidden":
            return "unknown key" + _suggestion(problem["loc"])
        case "value_error":
            return str(problem["ctx"]["error"])
        case "model_type":
            return "must be a table"
        case "list_type" if isinstance(problem["input"], dict):
            return f"write each as [[{_key(problem)}]], with double brackets"
    return f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r:.60}"


def _suggestion(location: tuple[int | str, ...]) -> str:
    section: type[Section] = Config
    for step in location[:-1]:
        if isinstance(step, str):
            section = section_in(section.model_fields[step].annotation) or section
    key = str(location[-1])
    if key in Config.model_fields and not section_in(Config.model_fields[key].annotation):
        return "; move it above the first table"
    return "".join(f"; did you mean {near}?" for near in get_close_matches(key, section.model_fields, n=1))
