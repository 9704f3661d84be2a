"""Serves the page on threads of its own. Whatever goes wrong here, measuring goes on."""

import logging
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import Any

from waitress import create_server, wasyncore

from agent.core.part import Part
from agent.storage.readonly import HistoryError
from agent.storage.store import History
from agent.web.app import MAX_BODY_BYTES, create_app
from agent.web.backend import Backend

log = logging.getLogger(__name__)

RETRY_S = 30.0
THREADS = 4


class Page(Part):
    def __init__(self, backend: Backend, password: str | None, set_alert: Callable[[str, str | None], None]) -> None:
        self._web, self._clock, self._set_alert = backend.config.web, backend.clock, set_alert
        self._app = create_app(backend, password, _secret(backend.history) if password else "")
        self._thread: threading.Thread | None = None
        self._channels: dict[int, Any] = {}
        self._retry_at = -inf
        self.url: str | None = None
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page of crops always queues

    def start(self) -> None:
        self.listen()

    def tick(self) -> None:
        if self._clock.monotonic() >= self._retry_at:
            self.listen()

    def listen(self) -> None:
        if self._thread and self._thread.is_alive():
            return
        self._retry_at = self._clock.monotonic() + RETRY_S
        host, port = self._web.host, self._web.port
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            self._set_alert("page_unavailable", f"The page cannot be served at {host}, port {port}: {error.strerror}")
            return
        self._server = create_server(
            self._app,
            map=self._channels,
            sockets=[listener],
            threads=THREADS,
            ident="stomata",
            max_request_body_size=MAX_BODY_BYTES,
            channel_timeout=30,
            asyncore_use_poll=True,
        )
        self._thread = threading.Thread(target=self._server.run, name="page", daemon=True)
        self._thread.start()
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        log.info("The page is at %s", self.url)
        self._set_alert("page_unavailable", None)

    def stop(self) -> None:
        if self._thread and self._thread.is_alive():
            self._server.task_dispatcher.shutdown(timeout=1)
            self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._channels))
            self._thread.join(2)


def _secret(history: History) -> str:
    """With the password, it signs the cookies, so that a cookie does not help to guess the password."""
    saved = history.saved("page_secret", str)
    secret = saved.load() or secrets.token_hex()
    with suppress(HistoryError):
        saved.save(secret)
    return secret
