"""Who may use the data folder: one daemon at a time, and always as the folder's owner."""

import fcntl
import os
import pwd
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agent.core.errors import StomataError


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


def owner_of(folder: Path) -> str | None:
    with suppress(OSError, KeyError):
        return folder.owner()
    return None


def act_as(user: str | None) -> None:
    """Drops root for good, so that a command leaves no file that the daemon cannot write."""
    if user is None or os.geteuid() != 0:
        return
    with suppress(KeyError):
        if (account := pwd.getpwnam(user)).pw_uid != 0:
            os.initgroups(user, account.pw_gid)
            os.setgid(account.pw_gid)
            os.setuid(account.pw_uid)
            os.umask(0o027)
            os.environ["HOME"] = account.pw_dir
