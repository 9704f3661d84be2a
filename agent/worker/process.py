"""Starts, asks and kills the worker process."""

import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import timedelta
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from agent.core import rpc
from agent.core.errors import StomataError

SERVER = "agent.worker.server:WorkerServer"
LONGEST_WAIT = timedelta(days=24)  # poll(2) counts milliseconds in 32 bits

# Not multiprocessing's spawn, which would keep a second helper process alive and import the daemon's main module.
_PROGRAM = "import sys; sys.path[:] = {path!r}; from agent.worker.child import main; main{arguments!r}"


class WorkerLost(StomataError):
    """The worker hung or died. It answers nothing more until it is started again."""


class WorkerProcess:
    """Use it from one long-lived thread: Linux ends the child with the thread that started it."""

    def __init__(self, server_class: str = SERVER) -> None:
        self._server_class = server_class
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._pipe: Connection | None = None
        self._lost = self.stopping = False

    @property
    def usable(self) -> bool:
        return self._process is not None and self._process.poll() is None and not self._lost

    def start(self) -> None:
        self.kill()
        with self._lock:
            if self.stopping:
                raise WorkerLost("The daemon is stopping")
            try:
                self._pipe, theirs = Pipe()
                with theirs:
                    program = _PROGRAM.format(
                        path=sys.path, arguments=(theirs.fileno(), os.getpid(), self._server_class)
                    )
                    self._process = subprocess.Popen(
                        [sys.executable, "-c", program],
                        pass_fds=[theirs.fileno()],
                        stdin=subprocess.DEVNULL,
                        stdout=subprocess.DEVNULL,
                        start_new_session=True,  # Ctrl-C is for the daemon, which puts the lamp out first
                    )
            except OSError as error:
                raise WorkerLost(f"Cannot start the worker: {error}") from error
            self._lost = False

    def request(self, method: str, arguments: tuple, timeout: timedelta) -> Any:
        """A hung worker is left for `kill`, since some lamps obey only while its camera streams."""
        if self._pipe is None or self._lost:
            raise WorkerLost("The worker is not running")
        try:
            return rpc.request(self._pipe, method, arguments, min(timeout, LONGEST_WAIT).total_seconds())
        except TimeoutError:
            self._lost = True
            raise WorkerLost(f"No answer to `{method}` within {timeout.total_seconds():.3g} s") from None
        except (EOFError, OSError) as cause:
            self._lost = True
            raise WorkerLost(f"The worker died during `{method}`") from cause

    def kill(self) -> None:
        with self._lock:
            if self._process:
                self._process.kill()
                with suppress(subprocess.TimeoutExpired):  # a process stuck in the kernel dies when it can
                    self._process.wait(1.0)
            if self._pipe:
                self._pipe.close()
            self._process = self._pipe = None

    def shut_down(self) -> None:
        """From any thread: ends the call in progress and refuses further ones, but leaves the camera streaming."""
        with self._lock:
            self.stopping = True
            if self._pipe:
                with suppress(OSError), socket.socket(fileno=os.dup(self._pipe.fileno())) as ours:
                    ours.shutdown(socket.SHUT_RDWR)
