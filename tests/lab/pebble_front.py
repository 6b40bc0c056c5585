# SPDX-License-Identifier: GPL-3.0-or-later
"""A stand-in for the rules that real CAs have and Pebble lacks, in front of the real Pebble on this machine's loopback.

From Boulder: an account's open order for the same names is reused, and five certificates are issued for a set of names,
unless an order replaces one. From step-ca: a failed challenge stays pending, with its error. Pebble does all the rest.
"""

import json
import ssl
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import requests

from .acme_ca import decoded
from .pebble import Pebble
from .remote import Record

LIMIT = 5
Answer = tuple[int, dict[str, str], bytes]


class Front:
    def __init__(self, pebble: Pebble, work: Path) -> None:
        self.reused, self.busy = 0, 0  # `busy` is the number of orders that it has yet to answer with 503
        self.issued: Counter[frozenset[str]] = Counter()  # those that count against the limit
        self._open: dict[tuple[str, frozenset[str]], tuple[Answer, bool]] = {}
        self._pebble, self._session = pebble, requests.Session()
        self._session.trust_env, self._session.verify = False, str(work / "api.pem")
        (work / "api.key").write_text(pebble.host.sh("cat /srv/api.key") + "\n")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(work / "api.pem", work / "api.key")
        self._server = HTTPServer(("127.0.0.1", 0), _handler(self))
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self._address = f"127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    @property
    def variables(self) -> Record:
        return {**self._pebble.variables, "zlinux_acme_directory": f"https://{self._address}/dir"}

    def stop(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def answer(self, method: str, path: str, body: bytes) -> Answer:
        if path == "/order-plz":
            return self._new_order(body)
        status, headers, content = self._forwarded(method, path, body)
        if status != 200 or "json" not in headers.get("Content-Type", ""):
            return status, headers, content
        found = json.loads(content)
        if path == "/dir":
            found["meta"]["caaIdentities"] = ["letsencrypt.org"]
        elif path.startswith("/finalize-order/"):
            self._close(path.rpartition("/")[2])
        for each in (it for it in (found, *found.get("challenges", [])) if it.get("status") == "invalid"):
            each["status"] = "pending"
        return status, headers, json.dumps(found).encode()

    def _new_order(self, body: bytes) -> Answer:
        header, wish = (json.loads(decoded(json.loads(body)[part])) for part in ("protected", "payload"))
        names, is_exempt = frozenset(each["value"] for each in wish["identifiers"]), "replaces" in wish
        if self.busy:
            self.busy -= 1
            return 503, {"Retry-After": "1"}, b"Busy"
        if self.issued[names] >= LIMIT and not is_exempt:
            detail = f"too many certificates ({LIMIT}) already issued for this exact set of identifiers"
            problem = {"type": "urn:ietf:params:acme:error:rateLimited", "detail": detail}
            return (
                429,
                {"Content-Type": "application/problem+json", "Retry-After": "122400"},
                json.dumps(problem).encode(),
            )
        if (header["kid"], names) in self._open:
            self.reused += 1
            status, headers, content = self._open[header["kid"], names][0]
            nonce = self._forwarded("HEAD", "/nonce-plz", b"")[1]["Replay-Nonce"]
            return status, {**headers, "Replay-Nonce": nonce}, content
        answer = self._forwarded("POST", "/order-plz", body)
        self._open.update({(header["kid"], names): (answer, is_exempt)} if answer[0] == 201 else {})
        return answer

    def _close(self, order_id: str) -> None:
        for key, (answer, is_exempt) in list(self._open.items()):
            if answer[1]["Location"].endswith(order_id):
                self.issued[key[1]] += not is_exempt
                del self._open[key]

    def _forwarded(self, method: str, path: str, body: bytes) -> Answer:
        """Pebble builds its URLs from the header Host."""
        headers = {"Host": self._address, "Content-Type": "application/jose+json"}
        got = self._session.request(
            method, f"https://127.0.0.1:{self._pebble.port}{path}", data=body, headers=headers, timeout=60
        )
        kept = ("Content-Type", "Replay-Nonce", "Location", "Link", "Retry-After")
        return got.status_code, {name: got.headers[name] for name in kept if name in got.headers}, got.content


def _handler(front: Front) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            status, headers, content = front.answer(
                self.command, self.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))
            )
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(content))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_HEAD = do_GET

        def log_message(self, *_words: Any) -> None:
            pass

    return Handler
