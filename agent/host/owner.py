"""Lets a command that root runs act as the daemon's user, so that it leaves no file that the daemon cannot write."""

import os
import pwd
from contextlib import suppress
from pathlib import Path


def owner_of(folder: Path) -> str | None:
    with suppress(OSError, KeyError):
        return folder.owner()
    return None


def act_as(user: str | None) -> None:
    """For good. Does nothing unless we are root and the user exists."""
    if user is None or os.geteuid() != 0:
        return
    with suppress(KeyError):
        if (account := pwd.getpwnam(user)).pw_uid != 0:
            os.initgroups(user, account.pw_gid)
            os.setgid(account.pw_gid)
            os.setuid(account.pw_uid)
            os.umask(0o027)
            os.environ["HOME"] = account.pw_dir
