"""Serve the newest verdict's picture to a browser on this device, and to nothing else."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from socketserver import ThreadingTCPServer
from urllib.parse import urlsplit

from gpa_edge.errors import GpaError
from gpa_edge.streaming.annotate import annotated_jpeg
from gpa_edge.streaming.verdict import Verdict

_HOST = "127.0.0.1"
#: Any port, for SSH tunnels. A page that rebinds its own name to this device still sends that name.
_OWN_NAMES = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
_WAIT_S = 1.0
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; connect-src 'self'; img-src blob: data:; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Preview:
    """Shows what `show` is given, and nothing else. Port 0 takes a free one. Pictures are drawn only on request."""

    def __init__(self, port: int) -> None:
        self._news = threading.Condition()
        self._newest: tuple[int, Verdict] | None = None
        try:
            self._server = _Server(port, self)
        except OSError as error:
            raise GpaError(f"Cannot serve the preview on port {port}: {error.strerror}. Try another port.") from None
        self.url = f"http://{_HOST}:{self._server.server_address[1]}/"
        threading.Thread(target=self._server.serve_forever, args=(0.1,), name="gpa-preview", daemon=True).start()

    def show(self, verdict: Verdict) -> None:
        """To show another picture in the frame's place, pass `dataclasses.replace(verdict, rgb=other)`."""
        with self._news:
            self._newest = (self._newest[0] + 1 if self._newest else 0), verdict
            self._news.notify_all()

    def newest(self, seen: str) -> tuple[int, Verdict] | None:
        """The newest verdict with its serial number, unless that is still `seen` after a short wait."""
        with self._news:
            is_new = self._news.wait_for(lambda: self._newest and str(self._newest[0]) != seen, _WAIT_S)
            return self._newest if is_new else None

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self) -> "Preview":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Server(ThreadingTCPServer):  # `HTTPServer` would look its own name up in the DNS.
    allow_reuse_address = daemon_threads = True

    def __init__(self, port: int, preview: Preview) -> None:
        super().__init__((_HOST, port), _Handler)
        self.preview = preview


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def handle(self) -> None:
        with suppress(ConnectionError):  # The tab was closed.
            super().handle()

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        from_elsewhere = self.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if not _OWN_NAMES.fullmatch(self.headers.get("Host", "")) or (from_elsewhere and url.path != "/"):
            self._reply(HTTPStatus.FORBIDDEN)
        elif url.path == "/":
            page = files("gpa_edge.streaming").joinpath("preview.html").read_bytes()
            self._reply(HTTPStatus.OK, page, {"Content-Type": "text/html; charset=utf-8"})
        elif url.path != "/frame.jpg":
            self._reply(HTTPStatus.NOT_FOUND)
        elif newest := self.server.preview.newest(url.query):
            serial, verdict = newest
            # The record travels with its picture, so the page cannot pair one with another's.
            record = json.dumps(replace(verdict, regions=None).record() | {"serial": serial})
            self._reply(HTTPStatus.OK, annotated_jpeg(verdict), {"Content-Type": "image/jpeg", "X-Verdict": record})
        else:
            self._reply(HTTPStatus.NO_CONTENT)

    def log_message(self, *_: object) -> None:
        pass

    def _reply(self, status: HTTPStatus, body: bytes = b"", headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Length": str(len(body))} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
