"""`stomata history`"""

import gc
import os
import sys
from datetime import tzinfo
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.options import DEFAULT_CONFIG, ConfigFile, JsonLines
from agent.cli.selection import CameraId, Since, Until, selection
from agent.core.errors import StomataError

if TYPE_CHECKING:
    from agent.storage.readonly import Query

TABLE_ROWS = 50
_TABLE_COLUMNS = "taken_at, camera, status, open, closed, unreadable, open_ratio, mean_openness"
_REPORT_COLUMNS = (
    "day, camera, iif(enough_data, 'enough', 'too little') AS data, opened_at, closed_at, closed_in_daylight_h,"
    " daylight_opening, midday_closure, closure_vpd_kpa, light_sum_mol, advice_h, usable_share"
)


class Period(str, Enum):
    hour = "hour"
    day = "day"


def history(
    config: ConfigFile = DEFAULT_CONFIG,
    camera: CameraId = None,
    since: Since = None,
    until: Until = None,
    by: Annotated[Period | None, typer.Option(help="Sum up each hour or day.")] = None,
    report: Annotated[bool, typer.Option("--report", help="Show the daily reports.")] = False,
    last: Annotated[int | None, typer.Option(min=1, max=10**9, metavar="N", help="Only the newest N rows.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_json: JsonLines = False,
    database: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, metavar="FILE", help="Read this, such as a reanalysis.")
    ] = None,
) -> None:
    """Show stored readings. With no options, the newest 50."""
    from agent.config import load_config
    from agent.config.values import local_zone
    from agent.storage import export, queries
    from agent.storage.readonly import open_read_only

    gc.freeze()  # or the collector goes through all that was imported, as rows pile up and again at exit
    if as_csv and as_json:
        raise typer.BadParameter("give --csv or --json, not both")
    if by and report:
        raise typer.BadParameter("give --by or --report, not both")
    zone: tzinfo
    if database and config == DEFAULT_CONFIG and not os.access(config, os.R_OK):  # a copy, on another machine
        zone, known = local_zone(), []
    else:
        settings = load_config(config)
        zone, known, database = settings.zone, [each.id for each in settings.cameras], database or settings.database
    chosen = selection(camera, since, until, zone)
    glance = not (since or until or by or last or as_csv or as_json)

    with open_read_only(database) as connection:
        if camera and camera not in known and camera not in (stored := queries.cameras(connection)):
            raise StomataError(f"There is no camera {camera!r}, only {', '.join(sorted({*known, *stored}))}")
        if by:
            query = queries.summaries(connection, chosen, by.value, zone, last)
        elif report:
            wanted = "*" if as_csv or as_json else _REPORT_COLUMNS
            query = queries.reports(connection, chosen, zone, TABLE_ROWS if glance else last, wanted)
        else:
            wanted = queries.READING_COLUMNS if as_csv or as_json else _TABLE_COLUMNS
            query = queries.readings(connection, chosen, TABLE_ROWS if glance else last, wanted)
        if as_csv or as_json:
            sys.stdout.writelines((export.csv_chunks if as_csv else export.json_chunks)(query))
        elif _print_table(query, zone) == TABLE_ROWS and glance:
            typer.echo(f"These are the newest {TABLE_ROWS}; --since shows more.", err=True)


def _print_table(query: "Query", zone: tzinfo) -> int:
    """Plain padding: Rich takes seconds over a few thousand rows."""
    from agent.core.clock import parse_timestamp

    def local(moment: str) -> str:
        return f"{parse_timestamp(moment).astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"

    def clock_time(moment: str | None) -> str:
        return f"{parse_timestamp(moment).astimezone(zone):%H:%M}" if moment else "-"

    def cell(value: object) -> str:
        return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)

    if not (values := list(zip(*query, strict=True))):
        typer.echo("No readings match.", err=True)
        return 0
    padded = []
    times = {"taken_at": local, "start": local, "opened_at": clock_time, "closed_at": clock_time}
    for index, (title, column) in enumerate(zip(query.columns, values, strict=True)):
        texts = {value: times.get(title, cell)(value) for value in set(column)}  # most values repeat
        width, pad = max(map(len, [title, *texts.values()])), str.ljust if index < 3 else str.rjust
        cells = {value: pad(text, width) for value, text in texts.items()}
        padded.append([pad(title, width), *map(cells.__getitem__, column)])
    sys.stdout.write("\n".join(map("  ".join, zip(*padded, strict=True))) + "\n")
    return len(values[0])
