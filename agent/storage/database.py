"""The daemon's one connection that writes to history.db."""

import logging
import os
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, StaticPool, create_engine, event

from agent.core.errors import StomataError
from agent.storage.readonly import (
    REVISION,
    DamagedHistory,
    HistoryError,
    check_integrity,
    connect_read_only,
    explained,
    revision,
)

__all__ = ["DamagedHistory", "Database", "HistoryError", "set_aside"]

log = logging.getLogger(__name__)

_ROOM_FOR_A_LOG = 1_000_000  # bytes; in WAL mode, SQLite cannot even read without making files
CHECKED_AT_ONCE = 20_000_000  # bytes; ten years take half a minute to check, and far longer on a memory card


class Database:
    """One connection, shared by the daemon's threads: two writers can corrupt a WAL file in older SQLite.

    It is in WAL mode only while it is open. At rest it is one plain file, which needs no log to be read.
    A large one is checked while it is in use, unless the last run met damage and left a note.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._open: Connection | None = None
        self._damage: str | None = None
        self._note_of_damage = path.with_name(f"{path.name}-suspect")
        self.rescue: str | None = None  # what was done when the file was taken away
        if _emptied(path):  # SQLite would take it for a new one
            raise DamagedHistory(f"{path} is damaged: it has been emptied")
        self._connect()
        try:
            with explained(path):
                self._configure()
                self._check_later = path.stat().st_size > CHECKED_AT_ONCE and not self._note_of_damage.exists()
                if not self._check_later:
                    check_integrity(self._raw, path)
                    self._note_of_damage.unlink(missing_ok=True)
                current = revision(self._raw, path) == REVISION
            if not current:
                with self.transaction() as connection:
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
            if self._damage:  # whichever thread met it, the loop must hear of it
                raise DamagedHistory(self._damage)
            try:
                with explained(self.path):
                    self._require_file()
                    self._enter_wal_mode()
                    with self._engine.begin() as self._open:
                        yield self._open
            except DamagedHistory as error:
                self._note(error)
                raise
            finally:
                self._open = None

    def close(self) -> None:
        with self._lock:
            if not self._damage:
                with suppress(StomataError, sqlite3.Error):  # refused while someone is reading
                    self._require_file()
                    self._raw.execute("PRAGMA busy_timeout = 200")
                    self._raw.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                    self._raw.execute("PRAGMA journal_mode = DELETE")
            self._disconnect()

    def _connect(self) -> None:
        with explained(self.path):
            self._raw = sqlite3.connect(self.path, timeout=1, isolation_level=None, check_same_thread=False)
        self._file, self._in_wal_mode = self.path.stat(), False
        self._engine = create_engine("sqlite://", creator=lambda: self._raw, poolclass=StaticPool)
        event.listen(self._engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))

    def _configure(self) -> None:
        for pragma in ("synchronous = FULL", "foreign_keys = ON", "journal_size_limit = 8388608"):
            self._raw.execute(f"PRAGMA {pragma}")
        if not self._file.st_size:  # at once, so that an empty file always means damage
            try:
                self._raw.execute("PRAGMA user_version = 0")
            except sqlite3.OperationalError:
                self.path.unlink()
                raise

    def _require_file(self) -> None:
        """In WAL mode, SQLite goes on writing to a file that has been deleted."""
        try:
            now = self.path.stat() if self.path.exists() else None
            if now is None or not os.path.samestat(now, self._file):
                self._write_back()
            elif not now.st_size:
                raise DamagedHistory(f"{self.path} is damaged: it has been emptied")
        except OSError as error:
            raise HistoryError(f"Cannot use {self.path}: {error.strerror}") from error

    def _write_back(self) -> None:
        """The open connection still has all of it."""
        folder = self.path.parent
        folder.mkdir(mode=0o750, parents=True, exist_ok=True)
        [size] = self._raw.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
        if shutil.disk_usage(folder).free < size + _ROOM_FOR_A_LOG:
            raise HistoryError(f"{self.path} has been removed, and the disk is too full to write it back")
        with tempfile.TemporaryDirectory(prefix=".rescue-", dir=folder) as scratch:
            with closing(sqlite3.connect(copy := Path(scratch, self.path.name))) as connection:
                self._raw.backup(connection)
            self._raw.close()
            for suffix in ("-wal", "-shm"):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            other = f" The file that took its place is kept in {set_aside(self.path)}" if self.path.exists() else ""
            copy.rename(self.path)
        self._connect()
        self._configure()
        self.rescue = f"The database was removed while in use, and has been written back whole.{other}"

    def _enter_wal_mode(self) -> None:
        """A full disk, or a query begun while the daemon was stopped, puts this off until a later transaction."""
        if not self._in_wal_mode and shutil.disk_usage(self.path.parent).free >= _ROOM_FOR_A_LOG:
            with suppress(sqlite3.OperationalError):
                self._in_wal_mode = self._raw.execute("PRAGMA journal_mode = WAL").fetchone() == ("wal",)
            if self._in_wal_mode and self._check_later:  # only now does a reader not hold up the writer
                threading.Thread(target=self._check, name="integrity", daemon=True).start()

    def _check(self) -> None:
        try:
            with explained(self.path), closing(connect_read_only(self.path)) as connection:
                check_integrity(connection, self.path)
        except DamagedHistory as error:
            self._note(error)
        except HistoryError as error:
            log.warning("The database was not checked: %s", error)

    def _note(self, damage: DamagedHistory) -> None:
        with suppress(OSError):
            self._note_of_damage.touch()
        self._damage = str(damage)

    def _disconnect(self) -> None:
        """Leaves any -wal and -shm files in place: users who may not write here cannot read without them."""
        with suppress(sqlite3.Error), closing(connect_read_only(self.path)) as last_to_close:
            last_to_close.execute("PRAGMA schema_version")
            self._raw.close()
        self._raw.close()


def set_aside(path: Path) -> Path:
    """Moves a damaged database, with its log, to a new folder beside it."""
    folder = Path(tempfile.mkdtemp(prefix="damaged-", dir=path.parent))
    folder.chmod(path.parent.stat().st_mode)
    for suffix in ("-wal", "-shm", "-journal", "-suspect", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(folder / f"{path.name}{suffix}")
    return folder


def _emptied(path: Path) -> bool:
    """Cut to nothing, or deleted from beside a log that still held readings."""
    journal = Path(f"{path}-wal")
    return not path.stat().st_size if path.exists() else journal.exists() and journal.stat().st_size > 0


def _migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "agent.storage:migrations")
    command.upgrade(config, "head")
