"""A socket in the data folder through which `stomata teach` reaches the running daemon, which is the only writer."""

import logging
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, cast

from agent.core import rpc
from agent.core.errors import StomataError
from agent.core.part import Part
from agent.teaching.jobs import TeachingJobs

log = logging.getLogger(__name__)

NAME = "daemon.sock"


class ControlSocket(Part):
    """Only the daemon's own user, and root, can connect. It needs neither the page nor its password."""

    def __init__(self, data_dir: Path, teaching: TeachingJobs) -> None:
        self._data_dir, self._teaching = data_dir, teaching

    def start(self) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            with _address(self._data_dir) as address:
                address.unlink(missing_ok=True)
                self._socket.bind(str(address))
                address.chmod(0o600)
            self._socket.listen()
        except OSError as error:
            log.warning("`stomata teach` cannot reach this daemon: %s: %s", self._data_dir / NAME, error.strerror)
            return
        threading.Thread(target=self._accept, name="control", daemon=True).start()

    def stop(self) -> None:
        with suppress(OSError), self._socket:
            (self._data_dir / NAME).unlink()
            self._socket.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                caller = Connection(self._socket.accept()[0].detach())
                serving = caller, lambda: self._teaching
                threading.Thread(target=rpc.serve, args=serving, name="control", daemon=True).start()


def connect_to_daemon(data_dir: Path) -> TeachingJobs:
    def send(method: str, arguments: tuple) -> Any:
        try:
            with socket.socket(socket.AF_UNIX) as line, _address(data_dir) as address:
                line.connect(str(address))
                with Connection(line.detach()) as daemon:
                    return rpc.request(daemon, method, arguments)
        except (EOFError, ConnectionResetError):
            raise StomataError("The daemon gave no answer; see its log") from None
        except OSError as cause:
            raise StomataError(f"Cannot reach the daemon at {data_dir / NAME}: {cause.strerror}") from cause

    return cast(TeachingJobs, rpc.Proxy(send))


@contextmanager
def _address(data_dir: Path) -> Iterator[Path]:
    """A short name for the socket, since an address holds only 107 bytes."""
    folder = os.open(data_dir, os.O_RDONLY)
    try:
        yield Path(f"/proc/self/fd/{folder}/{NAME}")
    finally:
        os.close(folder)
