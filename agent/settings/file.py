"""The config file, edited as a person would: its comments and its order stay."""

import os
from collections.abc import Mapping
from pathlib import Path
from stat import S_IMODE
from typing import Any

import tomli

from agent.config.load import parse_config, read_config
from agent.core.errors import StomataError
from agent.storage.files import write_whole

Edits = Mapping[str, Any]  # by dotted key, where a camera goes by its id; None removes the key


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.text = read_config(path)  # as the daemon runs with it
        self.config = parse_config(self.text, path)

    @property
    def writable(self) -> bool:
        return os.access(self.path.resolve().parent, os.W_OK) and os.access(self.path, os.W_OK)

    def edited(self, edits: Edits) -> str:
        """From the file as it is now, so that no edit by hand is lost."""
        import tomlkit

        text = read_config(self.path).replace("\r\n", "\n")
        parse_config(text, self.path)
        meant = tomli.loads(text)
        try:
            for key, value in edits.items():
                _put(meant, key, value)
                _put(document := tomlkit.parse(text), key, value)  # afresh, as it loses track of scattered tables
                text = tomlkit.dumps(document)
            if tomli.loads(text) == meant:
                return text
        except (ValueError, tomlkit.exceptions.TOMLKitError):
            pass
        raise StomataError(f"The page cannot keep the layout of {self.path}, so make this change in the file itself")

    def save(self, text: str) -> None:
        self._write(self._beside("last-good"), self.text)
        self._write(self.path.resolve(), text)

    def undo(self) -> Path:
        """Goes back to the text that the daemon last ran with. Returns where the other is kept."""
        self._write(kept := self._beside("refused"), read_config(self.path))
        self._write(self.path.resolve(), self.text)
        return kept

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(f"{self.path.name}.{suffix}")

    def _write(self, path: Path, text: str) -> None:
        write_whole(path, text.encode(), S_IMODE(self.path.stat().st_mode))


def _put(table: Any, key: str, value: Any) -> None:
    name, _, rest = key.partition(".")
    if name == "cameras":
        _put_camera(table[name], rest, value)
    elif value is None and name not in table:
        return
    elif rest and name not in table:
        _put(new := dict[str, Any](), rest, value)
        table[name] = new
    elif rest:
        _put(table[name], rest, value)
        if not table[name]:
            del table[name]
    elif value is None:
        del table[name]
    else:
        table[name] = value


def _put_camera(cameras: Any, camera_id: str, source: str | None) -> None:
    place = next((place for place, camera in enumerate(cameras) if camera["id"] == camera_id), None)
    if place is None and source:
        cameras.append({"id": camera_id, "source": source})
    elif place is not None and source:
        cameras[place]["source"] = source
    elif place is not None:
        del cameras[place]
