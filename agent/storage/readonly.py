"""Reading history.db, for any user who may read the file, whether the daemon runs or not.

It uses sqlite3 alone, since importing SQLAlchemy takes longer than any query.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from agent.core.errors import StomataError

REVISION = "0003"  # the newest migration; naming it here spares most starts the import of Alembic

LESSON_IN_FORCE = "SELECT seq, file FROM lesson WHERE file IS NOT NULL AND NOT undone ORDER BY seq DESC LIMIT 1"

Record = dict[str, Any]


class HistoryError(StomataError):
    """The database could not be used just now; a full disk is the usual cause."""


class DamagedHistory(StomataError):
    """The file is corrupt. The next start sets it aside."""


@dataclass(frozen=True)
class Query:
    """One that has not yet run, so that its rows can be had as they are or as SQLite formats them."""

    connection: sqlite3.Connection
    sql: str
    values: Record

    @cached_property
    def columns(self) -> list[str]:
        return _columns(self.connection.execute(f"SELECT * FROM ({self.sql}) LIMIT 0", self.values))

    def select(self, expression: str = "*") -> sqlite3.Cursor:
        return self.connection.execute(f"SELECT {expression} FROM ({self.sql})", self.values)

    def __iter__(self) -> Iterator[tuple]:
        return self.select()


@contextmanager
def open_read_only(path: Path, any_format: bool = False) -> Iterator[sqlite3.Connection]:
    try:
        path.stat()
    except FileNotFoundError as error:
        raise StomataError(f"There is no history yet at {path}; `stomata run` starts one") from error
    except OSError as error:
        raise StomataError(f"Cannot read {path}: {error.strerror}. Are you in the group `stomata`?") from error
    with explained(path), closing(connect_read_only(path)) as connection:
        if (found := revision(connection, path)) is None:
            raise StomataError(f"{path} is not a history of stomata-agent")
        if found != REVISION and not any_format:
            raise StomataError(f"{path} is not in this release's format; `stomata run` upgrades it")
        yield connection


def _columns(cursor: sqlite3.Cursor) -> list[str]:
    return [column[0] for column in cursor.description]


def records(cursor: sqlite3.Cursor) -> list[Record]:
    names = _columns(cursor)
    return [dict(zip(names, row, strict=True)) for row in cursor]


def connect_read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable={_needs_a_log(path):d}", uri=True)


def _needs_a_log(path: Path) -> bool:
    """It was left in WAL mode with no log, so nobody has it open, and we may not create one."""
    if os.access(path.parent, os.W_OK) or Path(f"{path}-wal").exists() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(19)[18:] == b"\2"


def check_integrity(connection: sqlite3.Connection, path: Path) -> None:
    """Not `quick_check`, which passes a damaged index that would then stop the daemon after every start."""
    [verdict] = connection.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise DamagedHistory(f"{path} is damaged: {verdict}")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = getattr(error, "orig", error)  # SQLAlchemy wraps the driver's errors
        if type(cause) is sqlite3.DatabaseError:  # sqlite3 raises its base class, and no subclass, for corruption
            raise DamagedHistory(f"{path} is damaged: {cause}") from error
        if isinstance(cause, sqlite3.OperationalError):
            raise HistoryError(f"Cannot use {path}: {cause}") from error
        raise


def revision(connection: sqlite3.Connection, path: Path) -> str | None:
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone():
        return None
    [found] = connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()
    if found and found > REVISION:
        raise StomataError(f"{path} was written by a newer release of stomata-agent; install that one to use it")
    return found


def lesson_in_force(connection: sqlite3.Connection, data_dir: Path) -> Path | None:
    return next((data_dir / file for _, file in connection.execute(LESSON_IN_FORCE).fetchall()), None)
