"""Connections to history.db: the daemon's one writer, and readers for everyone else."""

import os
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, NullPool, StaticPool, create_engine, event, inspect
from sqlalchemy.exc import DBAPIError

from agent.errors import StomataError
from agent.history.schema import REVISION


class HistoryError(StomataError):
    """The database could not be used just now; a full disk is the usual cause."""


class DamagedHistory(StomataError):
    """The file is corrupt. The next start sets it aside."""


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
                if _revision(connection, path) != REVISION:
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
                with _explained(self.path), self._engine.begin() as self._open:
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
        with suppress(sqlite3.Error), closing(_connect_read_only(self.path)) as last_to_close:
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
    """For any user who may read the file, whether the daemon runs or not."""
    try:
        path.stat()
    except FileNotFoundError as error:
        raise StomataError(f"There is no history yet at {path}; `stomata run` starts one") from error
    except OSError as error:
        raise StomataError(f"Cannot read {path}: {error.strerror}. Are you in the group `stomata`?") from error
    engine = create_engine("sqlite://", creator=lambda: _connect_read_only(path), poolclass=NullPool)
    with _explained(path), engine.connect() as connection:
        if _revision(connection, path) != REVISION:
            raise StomataError(f"{path} is not in this release's format; `stomata run` upgrades it")
        yield connection


def set_aside(path: Path) -> Path:
    """Moves a damaged database, with its log, to a new folder beside it."""
    folder = Path(tempfile.mkdtemp(prefix="damaged-", dir=path.parent))
    folder.chmod(path.parent.stat().st_mode)
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(folder / f"{path.name}{suffix}")
    return folder


def _connect_read_only(path: Path) -> sqlite3.Connection:
    # With no log file nobody has the database open, and a reader who cannot create one must say so.
    at_rest = not Path(f"{path}-wal").exists() and not os.access(path.parent, os.W_OK)
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable={at_rest:d}", uri=True)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        # sqlite3 raises its base class, and no subclass, for corruption.
        if type(error.orig) is sqlite3.DatabaseError:
            raise DamagedHistory(f"{path} is damaged: {error.orig}") from error
        if isinstance(error.orig, sqlite3.OperationalError):
            raise HistoryError(f"Cannot use {path}: {error.orig}") from error
        raise


def _revision(connection: Connection, path: Path) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision and revision > REVISION:
        raise StomataError(f"{path} was written by a newer release of stomata-agent; install that one to use it")
    return revision


def _migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "agent.history:migrations")
    command.upgrade(config, "head")
