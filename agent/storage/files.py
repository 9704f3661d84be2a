"""Files that a power cut must not leave half written."""

import os
from pathlib import Path

from agent.core.errors import StomataError


def write_whole(path: Path, data: bytes, mode: int | None = None) -> None:
    try:
        write_through(path.with_name(f".{path.name}.partial"), path, data, mode)
    except OSError as error:
        raise StomataError(f"Cannot store {path}: {error.strerror}") from error


def write_through(partial: Path, path: Path, data: bytes, mode: int | None = None) -> None:
    """After a power cut the file is complete or absent."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        if mode is not None:
            partial.touch(mode)  # private from the start, if it is to be
            partial.chmod(mode)
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
