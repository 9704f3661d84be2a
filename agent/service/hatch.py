"""A socket in the data folder through which commands reach the running daemon, which is the only writer."""

import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from agent.errors import StomataError
from agent.service.loop import Part

log = logging.getLogger(__name__)

NAME = "daemon.sock"


class Hatch(Part):
    """Only the daemon's own user, and root, can connect. It needs neither the page nor its password."""

    def __init__(self, data_dir: Path, calls: Mapping[str, Callable[..., Any]]) -> None:
        self._data_dir, self._calls = data_dir, calls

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
        threading.Thread(target=self._accept, name="hatch", daemon=True).start()

    def stop(self) -> None:
        with suppress(OSError), self._socket:
            (self._data_dir / NAME).unlink()
            self._socket.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                caller = Connection(self._socket.accept()[0].detach())
                threading.Thread(target=self._answer, args=[caller], name="hatch", daemon=True).start()

    def _answer(self, caller: Connection) -> None:
        with caller, suppress(EOFError, ConnectionError):
            while True:
                name, arguments = caller.recv()
                try:
                    reply = None, self._calls[name](*arguments)
                except StomataError as error:
                    caller.send((str(error), None))
                else:
                    caller.send(reply)


def call_daemon(data_dir: Path, name: str, *arguments: object) -> Any:
    try:
        with socket.socket(socket.AF_UNIX) as line, _address(data_dir) as address:
            line.connect(str(address))
            with Connection(line.detach()) as daemon:
                daemon.send((name, arguments))
                error, result = daemon.recv()
    except (EOFError, ConnectionResetError):
        raise StomataError("The daemon gave no answer; see its log") from None
    except OSError as cause:
        raise StomataError(f"Cannot reach the daemon at {data_dir / NAME}: {cause.strerror}") from cause
    if error is not None:
        raise StomataError(error)
    return result


@contextmanager
def _address(data_dir: Path) -> Iterator[Path]:
    """A short name for the socket, since an address holds only 107 bytes."""
    folder = os.open(data_dir, os.O_RDONLY)
    try:
        yield Path(f"/proc/self/fd/{folder}/{NAME}")
    finally:
        os.close(folder)
