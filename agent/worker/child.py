"""The worker process's main program."""

import ctypes
import os
import signal
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pkgutil import resolve_name

from agent.errors import StomataError

_PR_SET_PDEATHSIG = 1


def serve(descriptor: int, parent: int, bench_name: str) -> None:
    """Answers each (method, arguments) with (error, result)."""
    if sys.platform == "linux":  # die with the daemon, even while stuck in a driver
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    if os.getppid() != parent:
        return
    bench = None
    with Connection(descriptor) as daemon, suppress(EOFError, ConnectionError):
        while True:
            method, arguments = daemon.recv()
            try:
                bench = bench or resolve_name(bench_name)()
                reply = None, getattr(bench, method)(*arguments)
            except StomataError as error:
                daemon.send((str(error), None))
            except Exception as error:
                traceback.print_exc()
                daemon.send((f"{type(error).__name__}: {error}", None))
            else:
                daemon.send(reply)
