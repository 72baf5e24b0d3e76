"""The HTTP server, which logs requests and spoils some of its replies."""

import random
import socket
import sys
import threading
import time
from collections import Counter
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from standin.kepler import FiveStars
from standin.services import Reply, Services, votable

FAULTS = (
    "429",
    "504",
    "400",
    "error under 200",
    "cut off",
    "cut off under its own length",
    "hang up",
)


class Request(NamedTuple):
    service: str
    method: str
    path: str
    query: dict
    form: dict
    body: bytes


class Logged(NamedTuple):
    request: Request
    fault: str | None
    time: float


def archives_at(base, kepler=None):
    """The config that sends every request to `base`, and expects the stand-in's table sizes."""
    names = "alerce", "irsa", "simbad", "vizier", "mast", "names", "portal"
    sizes = (kepler or FiveStars()).rows()
    return (
        {f"archives.{name}.url": f"{base}/{name}" for name in names}
        | {f"archives.label_tables.{name}.rows": n for name, n in sizes.items()}
        | {
            "archives.supernovae.url": f"{base}/supernovae/tables__snia_data.csv",
            "archives.irsa.tap_url": f"{base}/tap",
            "archives.label_tables.audenaert2021.url": f"{base}/tasoc/keplerq9v3.zip",
        }
    )


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def _request(self):
        url = urlsplit(self.path)
        body, form = self.rfile.read(int(self.headers.get("Content-Length", 0))), {}
        if "multipart" in (kind := self.headers.get("Content-Type", "")):
            for part in message_from_bytes(
                f"Content-Type: {kind}\n\n".encode() + body
            ).get_payload():
                form[part.get_param("name", header="Content-Disposition")] = part.get_payload(
                    decode=True
                )
        return Request(
            url.path.split("/")[1], self.command, url.path, parse_qs(url.query), form, body
        )

    def _answer(self):
        server, request = self.server, self._request()
        with server.lock:
            fault = server.next_fault()
            server.log.append(Logged(request, fault, time.monotonic()))
            server.open[request.service] += 1
            server.most_open |= server.open
        time.sleep(server.delay_seconds)
        reply = {
            "429": Reply(b"Slow down", 429, (("Retry-After", str(server.retry_after)),)),
            "504": Reply(b"<html>Gateway Time-out</html>", 504),
            "400": Reply(votable(error="Internal error (invalid TAP query)"), 400),
            "403": Reply(b"Banned", 403),
            "error under 200": Reply(votable(error="The database is not currently reachable.")),
        }.get(fault) or getattr(server.services, request.service)(request)
        with server.lock:
            server.open[request.service] -= 1
        self.close_connection = fault in ("cut off", "hang up")
        if fault == "hang up":
            return
        cut = reply.body[: len(reply.body) * 2 // 3].rstrip(b"\n")
        body = cut if fault in ("cut off", "cut off under its own length") else reply.body
        self.send_response(reply.status)
        for header in (
            *reply.headers,
            ("Content-Length", len(reply.body if fault == "cut off" else body)),
        ):
            self.send_header(*header)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_POST = do_HEAD = do_DELETE = _answer


class StandIn(ThreadingHTTPServer):
    """Use it in a `with`. `scripted` faults come first, then random ones at `fault_rate`."""

    def __init__(self, sky, kepler=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        kepler = kepler or FiveStars()
        self.sky, self.services, self.lock = sky, Services(sky, kepler), threading.Lock()
        self.log, self.open, self.most_open = [], Counter(), Counter()
        self.scripted, self.fault_rate, self.retry_after, self.delay_seconds = [], 0.0, 0, 0.0
        self.rng = random.Random(0)
        self.config = archives_at(f"http://127.0.0.1:{self.server_port}", kepler)

    def next_fault(self):
        if self.scripted:
            return self.scripted.pop(0)
        return self.rng.choice(FAULTS) if self.rng.random() < self.fault_rate else None

    def requests_to(self, *services):
        return [entry.request for entry in self.log if entry.request.service in services]

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # tests kill their clients
            super().handle_error(request, client_address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
