"""Rows as CSV or JSON lines, streamed."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain, islice
from typing import Any

Row = Sequence[Any]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_ROWS_AT_ONCE = 1000


def csv_chunks(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    for batch in _batches(chain([columns], rows)):
        csv.writer(text := StringIO(), lineterminator="\n").writerows(
            [f"'{value}" if type(value) is str and value.startswith(_FORMULA_STARTS) else value for value in row]
            for row in batch
        )
        yield text.getvalue()


def json_chunks(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    for batch in _batches(iter(rows)):
        yield "".join(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in batch)


def _batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        yield batch
