"""Times as people give them to `stomata history`."""

import re
from datetime import date, datetime, time, timedelta, timezone, tzinfo

from agent.core.clock import parse_duration, parse_timestamp


def parse_when(text: str, now: datetime, zone: tzinfo, end: bool = False) -> datetime:
    """A duration ago, a date, or an ISO 8601 time; local unless it says otherwise. As an `end`, a date is included."""
    try:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            moment = datetime.combine(date.fromisoformat(text) + timedelta(days=end), time())
        elif re.match(r"\d{4}-", text):
            moment = parse_timestamp(text)
        else:
            moment = now - parse_duration(text)
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(timezone.utc)
    except (ValueError, OverflowError):
        raise ValueError(f'{text!r} is not a time; write one like "24h", "2027-03-01" or "2027-03-01T14:30"') from None
