"""A poor network between a browser and the daemon: a proxy that can delay, drop or hold the requests for some paths."""

import re
import threading
import time
from contextlib import suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class PoorLink:
    def __init__(self, daemon_url):
        self.daemon_url = daemon_url
        self.requests = []
        self._faults = {}
        link = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(OSError):
                    link._carry(self)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def breaks(self, paths, fault):
        """`fault` is "drops", "loses answers", "hangs" as a frozen daemon does, or a delay in seconds."""
        self._faults = self._faults | {paths: fault}

    def mends(self):
        self._faults = {}

    def count(self, paths):
        return sum(bool(re.search(paths, path)) for path in self.requests)

    def close(self):
        self.mends()
        self._server.shutdown()
        self._server.server_close()

    def _fault(self, path):
        return next((fault for paths, fault in self._faults.items() if re.search(paths, path)), None)

    def _carry(self, request):
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        fault = self._fault(request.path)
        self.requests.append(request.path)
        if fault == "drops":
            return
        while self._fault(request.path) == "hangs":
            time.sleep(0.05)
        time.sleep(fault if isinstance(fault, float) else 0)
        connection = HTTPConnection(urlsplit(self.daemon_url).netloc, timeout=120)
        try:
            connection.request(request.command, request.path, body or None, dict(request.headers))
            response = connection.getresponse()
            answer = response.read()
        finally:
            connection.close()
        if fault == "loses answers":
            return
        request.send_response_only(response.status)
        for name, value in response.getheaders():
            if name not in ("Transfer-Encoding", "Connection"):
                request.send_header(name, value)
        request.end_headers()
        request.wfile.write(answer)
