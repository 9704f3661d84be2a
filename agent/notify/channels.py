"""Where messages go: the Apprise URLs in `notify.urls_file`. They hold secrets, so only their names are ever shown."""

import re
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from agent.config.passwords import read_secret


@dataclass(frozen=True)
class Channel:
    number: int
    url: str = field(repr=False)

    @property
    def id(self) -> str:
        """Stays the same when lines are moved."""
        return sha256(self.url.encode()).hexdigest()[:8]

    @property
    def name(self) -> str:
        scheme = re.match(r"([a-z]{1,20})://", self.url)
        return f"Address {self.number}" + (f" ({scheme[1]})" if scheme else "")


def read_channels(path: Path | None) -> list[Channel]:
    lines = map(str.strip, read_secret("notify.urls_file", path).splitlines() if path else [])
    urls = dict.fromkeys(line for line in lines if line and not line.startswith("#"))
    return [Channel(number, url) for number, url in enumerate(urls, 1)]
