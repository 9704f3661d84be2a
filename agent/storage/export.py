"""A query's rows as CSV or JSON lines, streamed. SQLite writes each line, in half the time that Python takes."""

from collections.abc import Iterator

from agent.core.spreadsheet import FORMULA_STARTS, QUOTED, escaped
from agent.storage.readonly import Query

# The agent's own words, ids and times need no escaping, and to search every column would double the time.
_FREE_TEXT = {"device", "camera", "fault", "text"}
_CELL_OF_TEXT = f"iif({{0}} GLOB '[{FORMULA_STARTS}]*' OR {{0}} GLOB '*[{QUOTED}]*', escaped({{0}}), {{0}})"
_ROWS_AT_ONCE = 1000


def csv_chunks(query: Query) -> Iterator[str]:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    query.connection.create_function("escaped", 1, escaped)
    cells = [_CELL_OF_TEXT.format(name) if name in _FREE_TEXT else f'"{name}"' for name in query.columns]
    yield ",".join(query.columns) + "\n"
    yield from _lines(query, f"printf('{','.join(['%s'] * len(cells))}', {', '.join(cells)})")


def json_chunks(query: Query) -> Iterator[str]:
    pairs = ", ".join(f"'{name}', \"{name}\"" for name in query.columns)
    return _lines(query, f"json_object({pairs})")


def _lines(query: Query, line: str) -> Iterator[str]:
    cursor = query.select(line)
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        yield "".join([f"{text}\n" for (text,) in rows])
