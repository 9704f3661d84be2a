"""A backup is a ZIP file of what the daemon keeps, with a consistent copy of the database, and the config."""

import os
import shutil
import signal
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from agent.config import Config
from agent.core.errors import StomataError
from agent.storage.database import Database
from agent.storage.pictures import MB, STORED
from agent.storage.readonly import check_integrity, open_read_only
from agent.vision.picture_files import PICTURES

DATABASE = "history.db"
SAVED_CONFIG = "config.saved.toml"
# Whatever else is in the data folder is not ours: it may be a password, or this very backup.
_TEACHING = {"teaching/frames/[!.]*": PICTURES, "teaching/lessons/[!.]*": {".lesson"}}


def write_backup(config: Config, config_file: Path, target: Path, pictures: bool) -> int:
    """Safe while the daemon runs. The target appears whole or not at all. Returns the number of readings."""
    if os.path.lexists(target):
        raise StomataError(f"{target} exists already; give another name")
    try:
        with tempfile.TemporaryDirectory(prefix=".backup-", dir=target.parent) as scratch:
            copy, partial = Path(scratch, DATABASE), Path(scratch, "backup.zip")
            with open_read_only(config.database, any_format=True) as connection:
                files = list(_own_files(config.data_dir, pictures))
                _require_room(config, target, files)
                connection.set_progress_handler(lambda: False, 100_000)  # or a signal waits until the copy is done
                connection.execute("VACUUM INTO ?", [str(copy.absolute())])
            with open_read_only(copy, any_format=True) as connection:
                [readings] = connection.execute("SELECT count(*) FROM readings").fetchone()
            with partial.open("wb") as file:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                    archive.write(copy, DATABASE)
                    archive.write(config_file, SAVED_CONFIG)
                    for path in files:
                        method = ZIP_STORED if path.suffix == ".jpg" else ZIP_DEFLATED
                        with suppress(FileNotFoundError):  # pruned just now
                            archive.write(path, path.relative_to(config.data_dir), method)
                file.flush()
                os.fsync(file.fileno())
            _guard_like(partial, config.database)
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
            with _uninterrupted():
                replaced = _move_aside([path for path in dict.fromkeys(outgoing) if path.exists()], data_dir)
                for name in names:
                    (staged / name).rename(data_dir / name)
            os.sync()
    except (BadZipFile, EOFError, zlib.error) as error:
        raise StomataError(f"{archive.filename} is damaged: {error}") from error
    except OSError as error:
        raise StomataError(f"Cannot restore into {data_dir}: {error}") from error
    return replaced


def _own_files(data_dir: Path, pictures: bool) -> Iterator[Path]:
    for pattern, suffixes in (_TEACHING | ({f"pictures/{STORED}": {".jpg"}} if pictures else {})).items():
        with suppress(FileNotFoundError):
            os.scandir(data_dir / pattern.partition("/[")[0]).close()  # a glob passes over what it may not read
        yield from sorted(path for path in data_dir.glob(pattern) if path.suffix in suffixes and not path.is_symlink())


def _require_room(config: Config, target: Path, files: list[Path]) -> None:
    """On the data's own disk, the daemon would delete pictures to make room for the backup."""
    if target.parent.stat().st_dev != config.database.stat().st_dev:
        return
    needed = 2 * config.database.stat().st_size  # its copy, and that once more in the archive
    for file in files:
        with suppress(FileNotFoundError):
            needed += file.stat().st_size
    if shutil.disk_usage(target.parent).free - needed < config.storage.min_free_mb * MB:
        raise StomataError(
            f"{target} needs up to {needed / MB:,.1f} MB, and would leave less than min_free_mb on the disk that holds "
            "the data; make it on another disk"
        )


def _guard_like(file: Path, database: Path) -> None:
    """No more readable than the data. A memory stick may know neither owners nor modes."""
    data, folder = database.stat(), database.parent.stat()
    with suppress(OSError):
        file.chmod(0o600)
        os.chown(file, -1, data.st_gid)
        file.chmod(0o600 | data.st_mode & folder.st_mode & 0o040)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _move_aside(paths: list[Path], data_dir: Path) -> Path | None:
    if not paths:
        return None
    folder = Path(tempfile.mkdtemp(prefix="replaced-", dir=data_dir))
    folder.chmod(data_dir.stat().st_mode)
    for path in paths:
        path.rename(folder / path.name)
    return folder
