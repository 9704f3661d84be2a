"""A backup is a ZIP file of the data folder, with a consistent copy of the database, and the config."""

import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from agent.core.errors import StomataError
from agent.storage.database import Database
from agent.storage.readonly import check_integrity, open_read_only

DATABASE = "history.db"
SAVED_CONFIG = "config.saved.toml"
_LEFT_OUT = ("engines", "damaged-*", "replaced-*", "lost+found", ".*")


def write_backup(data_dir: Path, config_file: Path, target: Path, pictures: bool) -> int:
    """Safe while the daemon runs. The target appears whole or not at all. Returns the number of readings."""
    if os.path.lexists(target):
        raise StomataError(f"{target} exists already; give another name")
    try:
        with tempfile.TemporaryDirectory(prefix=".backup-", dir=target.parent) as scratch:
            copy, partial = Path(scratch, DATABASE), Path(scratch, "backup.zip")
            with open_read_only(data_dir / DATABASE, any_format=True) as connection:
                connection.execute("VACUUM INTO ?", [str(copy.absolute())])
            with open_read_only(copy, any_format=True) as connection:
                [readings] = connection.execute("SELECT count(*) FROM readings").fetchone()
            with partial.open("wb") as file:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                    archive.write(copy, DATABASE)
                    archive.write(config_file, SAVED_CONFIG)
                    for path in _files(data_dir, _LEFT_OUT if pictures else (*_LEFT_OUT, "pictures")):
                        method = ZIP_STORED if path.suffix == ".jpg" else ZIP_DEFLATED
                        with suppress(FileNotFoundError):  # pruned just now
                            archive.write(path, path.relative_to(data_dir), method)
                file.flush()
                os.fsync(file.fileno())
            partial.rename(target)
    except OSError as error:
        raise StomataError(f"Cannot make {target}: {error}") from error
    return readings


def open_backup(path: Path) -> ZipFile:
    try:
        archive = ZipFile(path)
    except OSError as error:
        raise StomataError(f"Cannot read {path}: {error.strerror}") from error
    except BadZipFile as error:
        raise StomataError(f"{path} is not a backup, or is cut short") from error
    if DATABASE not in archive.namelist():
        raise StomataError(f"{path} is not a backup: it holds no {DATABASE}")
    return archive


def restore_backup(archive: ZipFile, data_dir: Path) -> Path | None:
    """Nothing changes until the whole backup has proved sound. Returns the folder that keeps what it replaced."""
    try:
        with tempfile.TemporaryDirectory(prefix=".restore-", dir=data_dir) as scratch:
            staged = Path(scratch)
            archive.extractall(staged)
            try:
                with open_read_only(staged / DATABASE, any_format=True) as connection:
                    check_integrity(connection, staged / DATABASE)
                Database(staged / DATABASE).close()  # upgrades it
            except StomataError as error:
                raise StomataError(str(error).replace(str(staged / DATABASE), str(archive.filename))) from error
            names = {path.name for path in staged.iterdir()} - {"daemon.lock"}
            # The old log goes first: beside the restored database it would corrupt it.
            outgoing = [*data_dir.glob(f"{DATABASE}-*"), *(data_dir / name for name in names)]
            os.sync()
            replaced = _move_aside([path for path in dict.fromkeys(outgoing) if path.exists()], data_dir)
            for name in names:
                (staged / name).rename(data_dir / name)
            os.sync()
    except (BadZipFile, EOFError, zlib.error) as error:
        raise StomataError(f"{archive.filename} is damaged: {error}") from error
    except OSError as error:
        raise StomataError(f"Cannot restore into {data_dir}: {error}") from error
    return replaced


def _files(data_dir: Path, left_out: tuple[str, ...]) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for entry in sorted(data_dir.iterdir()):
        # Loose files are not the daemon's, and may be earlier backups.
        if entry.is_dir() and not any(fnmatch(entry.name, pattern) for pattern in left_out):
            for folder, _, names in os.walk(entry, onerror=refuse):
                yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


def _move_aside(paths: list[Path], data_dir: Path) -> Path | None:
    if not paths:
        return None
    folder = Path(tempfile.mkdtemp(prefix="replaced-", dir=data_dir))
    folder.chmod(data_dir.stat().st_mode)
    for path in paths:
        path.rename(folder / path.name)
    return folder
