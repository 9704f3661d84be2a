"""Carries an action out once, however often a phone on a poor link has to send it."""

import threading

from flask import Flask, Response, abort, g, request

REMEMBERED = 500


class Once:
    """A request that repeats an `Idempotency-Key` gets the answer that the first one got."""

    def __init__(self, app: Flask) -> None:
        self._answers: dict[str, tuple[bytes, int] | None] = {}
        self._lock = threading.Lock()
        app.before_request(self._recall)
        app.after_request(self._remember)

    def _recall(self) -> Response | None:
        if not request.path.startswith("/actions/") or not (key := request.headers.get("Idempotency-Key", "")[:64]):
            return None
        with self._lock:
            if key in self._answers:
                body, status = self._answers[key] or abort(425, "The device is still working on it")
                return Response(body, status, mimetype="application/json")
            self._answers[key], g.action_key = None, key
            if len(self._answers) > REMEMBERED:
                del self._answers[next(iter(self._answers))]
        return None

    def _remember(self, response: Response) -> Response:
        if "action_key" in g:
            with self._lock:
                self._answers[g.action_key] = response.get_data(), response.status_code
        return response
