"""Rows as CSV or JSON lines, streamed."""

import csv
import json
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(rows: Iterable[Sequence[Any]], out: TextIO) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    csv.writer(out, lineterminator="\n").writerows(
        [f"'{value}" if type(value) is str and value.startswith(_FORMULA_STARTS) else value for value in row]
        for row in rows
    )


def write_json_lines(columns: Sequence[str], rows: Iterable[Sequence[Any]], out: TextIO) -> None:
    out.writelines(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
