"""An HTTP client for a daemon's page."""

import json
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlsplit


class Answer(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Client:
    def __init__(self, url):
        self.url = url

    def ask(self, path, body=None, headers=None):
        """A POST if there is a body."""
        connection = HTTPConnection(urlsplit(self.url).netloc, timeout=120)
        try:
            if body is None:
                connection.request("GET", path, headers=headers or {})
            else:
                connection.request(
                    "POST", path, json.dumps(body), {"Content-Type": "application/json"} | (headers or {})
                )
            response = connection.getresponse()
            return Answer(response.status, dict(response.headers), response.read())
        finally:
            connection.close()

    def get(self, path):
        return self._succeeds(f"/api/{path}", None)

    def act(self, path, **body):
        return self._succeeds(f"/actions/{path}", body)

    def _succeeds(self, path, body):
        answer = self.ask(path, body)
        assert answer.status < 300, answer.body
        return answer.json
