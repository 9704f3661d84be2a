"""`stomata history`"""

import sys
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone, tzinfo
from enum import Enum
from typing import Annotated, Any

import typer

from agent.cli.options import DEFAULT_CONFIG, ConfigFile, JsonLines
from agent.errors import StomataError

TABLE_ROWS = 50
_TABLE_COLUMNS = ("taken_at", "camera", "status", "open", "closed", "unreadable", "open_ratio", "mean_openness")


class Period(str, Enum):
    hour = "hour"
    day = "day"


def history(
    config: ConfigFile = DEFAULT_CONFIG,
    camera: Annotated[str | None, typer.Option(metavar="ID", help="Only this camera.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help='"24h", "2027-03-01" or "2027-03-01T14:30".')
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="WHEN", help="The same. A date includes that day.")] = None,
    by: Annotated[Period | None, typer.Option(help="Sum up each hour or day.")] = None,
    last: Annotated[int | None, typer.Option(min=1, max=10**9, metavar="N", help="Only the newest N rows.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_json: JsonLines = False,
) -> None:
    """Show stored readings. With no options, the newest 50."""
    from agent.config import load_config
    from agent.history import export, queries
    from agent.history.database import read_only

    if as_csv and as_json:
        raise typer.BadParameter("give --csv or --json, not both")
    settings = load_config(config)
    zone = settings.zone
    selection = queries.Selection(camera, _when("--since", since, zone), _when("--until", until, zone, end=True))
    if selection.since and selection.until and selection.since >= selection.until:
        raise typer.BadParameter("--since must be earlier than --until")
    glance = not (since or until or by or last or as_csv or as_json)

    with read_only(settings.database) as connection:
        known = [each.id for each in settings.cameras]
        if camera and camera not in known and camera not in (stored := queries.cameras(connection)):
            raise StomataError(f"There is no camera {camera!r}, only {', '.join(sorted({*known, *stored}))}")
        if by:
            result = queries.summaries(connection, selection, by.value, zone)
        else:
            result = queries.readings(connection, selection, TABLE_ROWS if glance else last)
        columns = [str(key) for key in result.keys()]  # noqa: SIM118 (a result iterates over rows)
        rows: Iterable[Sequence[Any]] = result.all()[-last:] if by and last else result
        if as_csv:
            export.write_csv(columns, rows, sys.stdout)
        elif as_json:
            export.write_json_lines(columns, rows, sys.stdout)
        elif by:
            _print_table(columns, rows, zone)
        else:
            shown = _print_table(_TABLE_COLUMNS, result.columns(*_TABLE_COLUMNS), zone)
            if glance and shown == TABLE_ROWS:
                typer.echo(f"These are the newest {TABLE_ROWS}; --since shows more.", err=True)


def _when(option: str, text: str | None, zone: tzinfo, end: bool = False) -> datetime | None:
    from agent.history.when import parse_when

    try:
        return None if text is None else parse_when(text, datetime.now(timezone.utc), zone, end)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=option) from error


def _print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], zone: tzinfo) -> int:
    """The first column is a time. Plain padding: Rich takes seconds over a few thousand rows."""
    from agent.clock import parse_timestamp

    def cell(value: object) -> str:
        return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)

    lines = [[f"{parse_timestamp(row[0]).astimezone(zone):%Y-%m-%d %H:%M:%S %Z}", *map(cell, row[1:])] for row in rows]
    if not lines:
        typer.echo("No readings match.", err=True)
        return 0
    widths = [max(map(len, column)) for column in zip(columns, *lines, strict=True)]
    layout = "  ".join(f"{{:{'<' if index < 3 else '>'}{width}}}" for index, width in enumerate(widths))
    typer.echo("\n".join(layout.format(*line) for line in [columns, *lines]))
    return len(lines)
