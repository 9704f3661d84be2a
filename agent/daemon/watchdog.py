"""Tells systemd that the daemon is ready, and that it is still doing its job."""

import logging
import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf

from agent.core.part import Part

log = logging.getLogger(__name__)


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock, suppress(OSError):
            sock.setblocking(False)
            sock.sendto(state.encode(), "\0" + address[1:] if address.startswith("@") else address)


class Watchdog(Part):
    """Fed from the main loop, and only while no capture is overdue."""

    def __init__(self, overdue: Callable[[], bool], restarting: Callable[[], bool]) -> None:
        self._overdue, self._restarting = overdue, restarting
        self._every_s = float(os.environ.get("WATCHDOG_USEC") or inf) / 1e6 / 4
        self._next = -inf

    def start(self) -> None:
        notify("READY=1")

    def tick(self) -> None:
        if (now := time.monotonic()) < self._next:
            return
        self._next = now + self._every_s
        if self._overdue():
            log.error("A capture is overdue, so the watchdog is no longer fed")
        else:
            notify("WATCHDOG=1")

    def due_in(self) -> float:
        return self._next - time.monotonic()

    def stop(self) -> None:
        notify("WATCHDOG=1" if self._restarting() else "STOPPING=1")  # the process outlives a restart
