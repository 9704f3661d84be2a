"""The worker process's main program."""

import ctypes
import os
import signal
import sys
from functools import cache
from multiprocessing.connection import Connection
from pkgutil import resolve_name

from agent.core import rpc

_PR_SET_PDEATHSIG = 1


def main(descriptor: int, parent: int, server_class: str) -> None:
    if sys.platform == "linux":  # die with the daemon, even while stuck in a driver
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    if os.getppid() == parent:  # made at the first call, so that a failed import is that call's answer
        rpc.serve(Connection(descriptor), cache(lambda: resolve_name(server_class)()))
