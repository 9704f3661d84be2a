"""The options that choose stored readings."""

from datetime import datetime, timezone, tzinfo
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from agent.storage.queries import Selection

CameraId = Annotated[str | None, typer.Option(metavar="ID", help="Only this camera.")]
Since = Annotated[str | None, typer.Option(metavar="WHEN", help='"24h", "2027-03-01" or "2027-03-01T14:30".')]
Until = Annotated[str | None, typer.Option(metavar="WHEN", help="The same. A date includes that day.")]


def selection(camera: str | None, since: str | None, until: str | None, zone: tzinfo) -> "Selection":
    from agent.storage.queries import Selection

    chosen = Selection(camera, _when("--since", since, zone), _when("--until", until, zone, end=True))
    if chosen.since and chosen.until and chosen.since >= chosen.until:
        raise typer.BadParameter("--since must be earlier than --until")
    return chosen


def _when(option: str, text: str | None, zone: tzinfo, end: bool = False) -> datetime | None:
    from agent.storage.when import parse_when

    try:
        return None if text is None else parse_when(text, datetime.now(timezone.utc), zone, end)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=option) from error
