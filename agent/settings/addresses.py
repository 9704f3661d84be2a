"""Notification addresses from the page. Some of Apprise's can name a local file, so the page takes only plain ones."""

import re
from pathlib import Path

from agent.config.passwords import read_secret
from agent.core.errors import StomataError
from agent.notify.channels import read_channels
from agent.notify.sending import PLUGINS
from agent.storage.files import write_whole

MOST = 10
_OPTIONS = "to", "from", "smtp", "user", "pass", "token", "auth", "mode", "priority"
_OPTION = f"(?:{'|'.join(_OPTIONS)})=[^&;?]*"


def check_address(url: str) -> None:
    """Its errors do not quote it."""
    if not re.fullmatch(rf"(?:{'|'.join(PLUGINS)})://\S{{1,1000}}", url) or not url.isprintable():
        raise StomataError(f"An address has no spaces, and begins with one of {', '.join(f'{s}://' for s in PLUGINS)}")
    if not re.fullmatch(rf"[^?]*(?:\?{_OPTION}(?:&{_OPTION})*)?", url):
        raise StomataError(f"On the page, an address can have only these options: {', '.join(_OPTIONS)}")


def add_address(path: Path, url: str) -> None:
    if path.exists() and len(read_channels(path)) >= MOST:
        raise StomataError(f"There are {MOST} addresses already. Remove one first")
    _write(path, [*_lines(path), url])


def remove_address(path: Path, channel_id: str) -> None:
    urls = [channel.url for channel in read_channels(path) if channel.id == channel_id]
    _write(path, [line for line in _lines(path) if line.strip() not in urls])


def _lines(path: Path) -> list[str]:
    return read_secret("notify.urls_file", path).splitlines() if path.exists() else []


def _write(path: Path, lines: list[str]) -> None:
    write_whole(path, "".join(f"{line}\n" for line in lines).encode(), 0o600)
