"""Passwords are kept in files, never in the config."""

import os
from pathlib import Path

from agent.core.errors import StomataError


def read_password(key: str, path: Path | None, systemd_credential: str) -> str | None:
    if path is None and (folder := os.environ.get("CREDENTIALS_DIRECTORY")):
        path = next(Path(folder).glob(systemd_credential), None)
    return read_secret(key, path) if path else None


def read_secret(key: str, path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig").rstrip("\n")
    except OSError as error:
        raise StomataError(f"{key}: cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError:
        raise StomataError(f"{key}: {path} is not UTF-8 text") from None
