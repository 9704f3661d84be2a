"""Stored frames. They are numbered in the order of capture, so no clock can overwrite one or prune the wrong one."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import suppress
from math import inf
from pathlib import Path

from agent.config import Storage
from agent.core.analysis import ANNOTATED
from agent.core.reading import Reading
from agent.storage.files import write_through

MB = 1_000_000
_PER_FOLDER = 100
_FOLDER, _FILE = "[0-9]" * 7, "[0-9]" * 9 + "-*.jpg"
STORED = f"{_FOLDER}/{_FILE}"
_MARGIN = 0.8  # pictures keep the disk near its limit; well under it, something else is filling it


def annotated(picture: Path) -> Path:
    """Where the annotated copy of a stored picture lies."""
    return picture.with_suffix(ANNOTATED)


class Pictures:
    """Needs no database, so it can make room for one on a full disk."""

    def __init__(self, data_dir: Path, limits: Storage) -> None:
        self._data_dir = data_dir
        self._lock = threading.RLock()  # the measuring thread adds while the loop prunes
        self._root = data_dir / "pictures"
        self._partial = self._root / ".partial"
        self._keep_all = limits.keep_everything
        self._max_bytes = inf if self._keep_all else limits.max_pictures_mb * MB
        self.min_free_bytes = limits.min_free_mb * MB
        self._partial.unlink(missing_ok=True)
        self.bytes = self._next = self._latest_size = 0
        self._counted: dict[tuple[Path, int, int], int] = {}
        for file in self._oldest_first():
            self._next = int(file.name[:9]) + 1
        self._recount()
        self.make_room(0)

    def free_bytes(self) -> int:
        return shutil.disk_usage(self._data_dir).free

    @property
    def disk_low(self) -> bool:
        """Space is short, and no picture can give way."""
        free, none_to_give = self.free_bytes(), self._keep_all or not self.bytes
        return free < (self.min_free_bytes + self._latest_size if none_to_give else _MARGIN * self.min_free_bytes)

    def add(self, reading: Reading, raw: bytes, graded: bytes | None) -> str | None:
        """Returns the picture's path within the data folder, or None if there is no room for it."""
        self._latest_size = len(raw) + len(graded or b"")
        if not self.make_room(self._latest_size):
            return None
        name = f"{self._next:09d}-{reading.camera}-{reading.taken_at:%Y%m%dT%H%M%SZ}-{reading.id[:8]}.jpg"
        path = self._root / f"{self._next // _PER_FOLDER:07d}" / name
        self._next += 1
        if self._next % _PER_FOLDER == 0:
            self._recount()
        self._write(path, raw)
        if graded:
            self._write(annotated(path), graded)
        return str(path.relative_to(self._data_dir))

    def remove(self, picture: str) -> None:
        for file in (path := self._data_dir / picture, annotated(path)):
            with self._lock, suppress(FileNotFoundError):
                self._delete(file)

    def make_room(self, size: int) -> bool:
        def fits() -> bool:
            return self.bytes + size <= self._max_bytes and self.free_bytes() - size >= self.min_free_bytes

        if self._keep_all:
            return fits()
        oldest = self._oldest_first()
        with self._lock:
            if self.bytes + size > self._max_bytes:
                self._recount()
            while not fits():
                if (file := next(oldest, None)) is None:
                    self.bytes = 0  # someone may have deleted pictures by hand
                    return fits()
                with suppress(FileNotFoundError):
                    self._delete(file)
        return True

    def _recount(self) -> None:
        """Pictures may have been moved off the card, or back. Only folders that changed are measured again."""
        with self._lock:
            counted = {}
            for folder in self._root.glob(_FOLDER):
                with suppress(FileNotFoundError, NotADirectoryError):
                    state = folder, folder.stat().st_mtime_ns, len(os.listdir(folder))  # noqa: PTH208 (far quicker)
                    counted[state] = self._counted.get(state) or sum(file.stat().st_size for file in folder.glob(_FILE))
            self._counted, self.bytes = counted, sum(counted.values())

    def _delete(self, file: Path) -> None:
        size = file.stat().st_size
        file.unlink()
        self.bytes -= size
        with suppress(OSError):
            file.parent.rmdir()

    def _oldest_first(self) -> Iterator[Path]:
        for folder in sorted(self._root.glob(_FOLDER)):
            yield from sorted(folder.glob(_FILE))

    def _write(self, path: Path, data: bytes) -> None:
        with self._lock:
            write_through(self._partial, path, data)
            self.bytes += len(data)
