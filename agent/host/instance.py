"""One daemon for each data folder."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent.errors import StomataError


class AlreadyRunning(StomataError):
    pass


@contextmanager
def sole_use_of(data_dir: Path) -> Iterator[None]:
    """The kernel drops the lock however the process ends, so there is never anything to clean up."""
    try:
        data_dir.mkdir(mode=0o750, parents=True, exist_ok=True)
        # Only the owner may open it: anyone who can open a file can lock it.
        lock = os.open(data_dir / "daemon.lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise StomataError(f"data_dir: cannot use {data_dir}: {error.strerror}") from error
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise AlreadyRunning(f"Another stomata daemon is already running on {data_dir}") from error
        yield
    finally:
        os.close(lock)
