"""Typed method calls between processes. The worker and the control socket both speak this."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from agent.core.errors import StomataError, describe


def serve(connection: Connection, target: Callable[[], object]) -> None:
    """Answers each (method, arguments) with (error, result), until the caller hangs up."""
    with connection, suppress(EOFError, ConnectionError):
        while True:
            method, arguments = connection.recv()
            reply: tuple[str | None, Any]
            try:
                reply = None, getattr(target(), method)(*arguments)
            except Exception as error:
                if not isinstance(error, StomataError):
                    traceback.print_exc()
                reply = describe(error), None
            connection.send(reply)


def request(connection: Connection, method: str, arguments: tuple, timeout_s: float | None = None) -> Any:
    """Raises TimeoutError if no answer comes, and EOFError or OSError if the other side has gone."""
    connection.send((method, arguments))
    if not connection.poll(timeout_s):
        raise TimeoutError
    error, result = connection.recv()
    if error is not None:
        raise StomataError(error)
    return result


class Proxy:
    """Turns `proxy.method(a, b)` into `send("method", (a, b))`. Cast it to the served class, and mypy checks calls."""

    def __init__(self, send: Callable[[str, tuple], Any]) -> None:
        self._send = send

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda *arguments: self._send(method, arguments)
