"""The daemon's one connection that writes to history.db."""

import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import cast

from sqlalchemy import Connection, StaticPool, create_engine, event

from agent.errors import StomataError
from agent.history.reader import REVISION, DamagedHistory, HistoryError, connect_read_only, explained, reader, revision

__all__ = ["DamagedHistory", "Database", "HistoryError", "read_only", "set_aside"]


class Database:
    """One connection, shared by the daemon's threads: two writers can corrupt a WAL file in older SQLite."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._open: Connection | None = None
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=StaticPool)
        event.listen(self._engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
        try:
            with self.transaction() as connection:
                if (verdict := connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()) != "ok":
                    raise DamagedHistory(f"{path} is damaged: {verdict}")
                if revision(cast(sqlite3.Connection, connection.connection), path) != REVISION:
                    _migrate(connection)
        except StomataError:
            self._disconnect()
            raise

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Commits on leaving. One opened inside another joins it."""
        with self._lock:
            if self._open:
                yield self._open
                return
            try:
                with explained(self.path), self._engine.begin() as self._open:
                    yield self._open
            finally:
                self._open = None

    def close(self) -> None:
        with self._lock:
            with suppress(sqlite3.Error), closing(self._engine.raw_connection()) as writer:
                writer.cursor().execute("PRAGMA busy_timeout = 200")
                writer.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
            self._disconnect()

    def _disconnect(self) -> None:
        """Leaves the -wal and -shm files in place: users who may not write here cannot read without them."""
        with suppress(sqlite3.Error), closing(connect_read_only(self.path)) as last_to_close:
            last_to_close.execute("PRAGMA schema_version")
            self._engine.dispose()
        self._engine.dispose()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "journal_size_limit = 8388608"):
            connection.execute(f"PRAGMA {pragma}")
        return connection


@contextmanager
def read_only(path: Path) -> Iterator[Connection]:
    """A `reader`, for those who speak SQLAlchemy."""
    with reader(path) as plain, create_engine("sqlite://", creator=lambda: plain).connect() as connection:
        yield connection


def set_aside(path: Path) -> Path:
    """Moves a damaged database, with its log, to a new folder beside it."""
    folder = Path(tempfile.mkdtemp(prefix="damaged-", dir=path.parent))
    folder.chmod(path.parent.stat().st_mode)
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(folder / f"{path.name}{suffix}")
    return folder


def _migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "agent.history:migrations")
    command.upgrade(config, "head")
