"""Lengths of time as people write them: "90s", "10m", "1h30m", "7d"."""

import re
from datetime import timedelta

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_TERM = r"\s*([0-9]{1,6}(?:\.[0-9]+)?) ?([wdhms])"


def parse_duration(text: object) -> timedelta:
    if not isinstance(text, str) or not re.fullmatch(f"(?:{_TERM}){{1,5}}", text.strip()):
        raise ValueError(f'{text!r} is not a duration; write one like "30s", "10m", "1h30m" or "7d"')
    return timedelta(seconds=sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_TERM, text)))
