"""Writes docs/configuration.md from the schema."""

import ast
import json
from collections.abc import Iterator
from datetime import timedelta
from inspect import cleandoc, getsource
from itertools import pairwise
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from agent.config.load import section_in
from agent.config.schema import Config
from agent.config.values import Section

INTRODUCTION = """\
# Configuration
<!-- Generated from agent/config/ by `make docs`. -->

One TOML file, given with `--config` (default `/etc/stomata/config.toml`) and read at start.
The page's [Settings](settings.md) edit the same file, and apply it at once.
[firmware_config/config.example.toml](../firmware_config/config.example.toml) is a starting point.
Unknown keys are errors, and all errors are reported together.

Durations look like `"30s"`, `"10m"`, `"1h30m"` or `"7d"`, and lie between one second and ten years.
Ids are 1 to 64 letters, digits, `-` or `_`.
A relative path starts at the config file's folder.
"""


_KINDS = {
    bool: "`true` or `false`",
    int: "A whole number",
    float: "A number",
    str: "Text",
    Path: "A path",
    timedelta: "A duration",
}
_BOUNDS = {"ge": "at least {}", "gt": "above {}", "le": "at most {}", "lt": "below {}"}
_BOUNDS |= {"min_length": "at least {} of them", "max_length": "at most {}"}


def reference() -> str:
    return "\n".join([INTRODUCTION, *_tables(Config, "", "Top level")])


def _tables(section: type[Section], prefix: str, title: str) -> Iterator[str]:
    tables = {key: table for key, field in section.model_fields.items() if (table := section_in(field.annotation))}
    meanings = _docstrings(section)
    rows = [_row(key, field, meanings.get(key, "")) for key, field in section.model_fields.items() if key not in tables]
    yield f"## {title}\n{cleandoc(section.__doc__ or '')}\n"
    if rows:
        yield "| Key | Default | Allowed | Meaning |\n|---|---|---|---|\n" + "".join(rows)
    for key, table in tables.items():
        repeated = get_origin(section.model_fields[key].annotation) is list
        yield from _tables(table, f"{prefix}{key}.", f"`[[{prefix}{key}]]`" if repeated else f"`[{prefix}{key}]`")


def _docstrings(section: type[Section]) -> dict[str, str]:
    """Of its fields. Pydantic can read them too, but would do so at the start of every command."""
    found = {}
    for kind in reversed(section.__mro__[: section.__mro__.index(Section)]):
        for statements in pairwise(ast.parse(getsource(kind)).body[0].body):  # type: ignore[attr-defined]
            match statements:
                case ast.AnnAssign(target=ast.Name(key)), ast.Expr(ast.Constant(str(text))):
                    found[key] = text
    return found


def _row(key: str, field: FieldInfo, meaning: str) -> str:
    default = "required" if field.is_required() else "" if field.default is None else f"`{json.dumps(field.default)}`"
    return f"| `{key}` | {default} | {_allowed(field.annotation, field.metadata)} | {' '.join(meaning.split())} |\n"


def _allowed(kind: Any, limits: list[Any]) -> str:
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _allowed(inner[0], [*limits, *(limit for each in inner[1:] for limit in getattr(each, "metadata", []))])
    if origin is Literal:
        return ", ".join(f"`{json.dumps(choice)}`" for choice in inner)
    if origin and origin is not list:
        first, *others = (_allowed(each, limits) for each in inner if each is not NoneType)
        return ", or ".join([first, *map(str.lower, others)])
    name = f"A list of {'whole numbers' if inner == (int,) else 'texts'}" if origin else _KINDS[kind]
    bounds = [
        text.format(getattr(limit, key)) for limit in limits for key, text in _BOUNDS.items() if hasattr(limit, key)
    ]
    return ", ".join([name, " and ".join(bounds)] if bounds else [name])


if __name__ == "__main__":
    print(reference(), end="")
