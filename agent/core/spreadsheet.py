"""CSV whose text stays text in a spreadsheet."""

import re
from collections.abc import Iterable

FORMULA_STARTS = "-=+@\t\r"
QUOTED = ',;\t"\r\n'  # spreadsheets split at semicolons and tabs too


def escaped(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = f"'{text}" if text.startswith(tuple(FORMULA_STARTS)) else text
    return '"' + text.replace('"', '""') + '"' if re.search(f"[{QUOTED}]", text) else text


def csv_line(values: Iterable[object]) -> str:
    """None is an empty cell. The stray bytes of a file name that is not UTF-8 become question marks."""
    cells = ("" if value is None else escaped(value) if isinstance(value, str) else str(value) for value in values)
    return ",".join(cells).encode(errors="replace").decode()
