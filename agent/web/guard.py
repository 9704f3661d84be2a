"""Who may ask what: known host names, no requests from other sites, and the password."""

import hmac
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from datetime import timedelta
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Flask, Response, abort, current_app, request, session
from pydantic import BaseModel

from agent.config import Web

MAX_FAILURES, FAILURES_FADE_S = 10, 60.0
_PUBLIC = {"index", "static", "log_in", "log_out", "monitoring.healthz"}  # none of them shows any data
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Login(BaseModel):
    password: str


class Guard:
    def __init__(self, app: Flask, web: Web, password: str | None, secret: str) -> None:
        machine = socket.gethostname()
        self._names = {name.lower() for name in ("localhost", web.host, machine, f"{machine}.local", *web.names)}
        self._password = password
        self._failures: deque[tuple[str | None, float]] = deque(maxlen=1000)
        self._lock = threading.Lock()
        app.secret_key = hmac.digest(secret.encode(), (password or "").encode(), "sha256")  # a new one logs all out
        app.config.update(
            HAS_PASSWORD=password is not None,
            # Browsers share cookies between the ports of a host, so each device names its own.
            SESSION_COOKIE_NAME=f"stomata-{hmac.digest(secret.encode(), b'cookie', 'sha256').hex()[:8]}",
            SESSION_COOKIE_SAMESITE="Strict",
            PERMANENT_SESSION_LIFETIME=timedelta(days=90),
            SESSION_REFRESH_EACH_REQUEST=False,
        )
        app.before_request(self._check)
        app.after_request(_harden)
        app.post("/login", endpoint="log_in")(self._log_in)
        app.post("/logout", endpoint="log_out")(_log_out)

    def _check(self) -> None:
        if not self._is_ours(request.host):
            abort(421, "This device does not go by that name. Use its address, or add the name to web.names")
        if request.endpoint != "index" and _from_another_site():
            abort(403, "Requests from other sites are refused")
        if request.method == "POST" and not request.is_json:  # which no form on another site can send
            abort(415, "Send JSON, with Content-Type: application/json")
        if self._password is None or request.endpoint in _PUBLIC or logged_in():
            return
        if (given := request.authorization) is None:
            abort(401, "The password is needed")
        self._verify(given.password or given.token or "")

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this device, but cannot pass for a bare address."""
        with suppress(ValueError):
            name = (urlsplit(f"//{host}").hostname or "").rstrip(".")
            return name in self._names or ip_address(name) is not None
        return False

    def _log_in(self) -> dict[str, bool]:
        self._verify(_Login.model_validate_json(request.data).password)
        session["in"] = session.permanent = True
        return {"ok": True}

    def _verify(self, given: str) -> None:
        with self._lock:
            now, caller = time.monotonic(), request.remote_addr
            if sum(who == caller and now - at < FAILURES_FADE_S for who, at in self._failures) >= MAX_FAILURES:
                abort(429, "Too many wrong passwords. Wait a minute")
            if not hmac.compare_digest(given.encode(), (self._password or "").encode()):
                self._failures.append((caller, now))
                abort(401, "That is not the password")


def has_password() -> bool:
    return current_app.config["HAS_PASSWORD"]


def logged_in() -> bool:
    return bool(session.get("in"))


def _log_out() -> dict[str, bool]:
    session.clear()
    return {"ok": True}


def _from_another_site() -> bool:
    if site := request.headers.get("Sec-Fetch-Site"):  # browsers send it only over HTTPS and to loopback
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.host


def _harden(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    if response.status_code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"  # Basic is accepted too, but would open the browser's dialog
    return response
