# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a service that was just started really serves. "Syntax OK" and "active" prove nothing."""

import hashlib
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Optional

from .._base.errors import HostError
from .._base.shapes import Record
from .._ledger import registry
from .._proof import clean_client, client
from . import control

START_SECONDS = 120
HANDSHAKE_SECONDS = 30
# Workers that are new to a token fail under concurrency, and pass single requests.
CLIENTS, HANDSHAKES = 10, 20


def require_serving(unit: str, scripts: Optional[Record] = None) -> None:
    """Judges the unit by its registry entry, which is swapped and put back along with its files."""
    server = control.find(unit, scripts)
    entry = registry.service(unit)
    warm_up = entry["traits"]["warm_up_seconds"] if entry else 0
    for endpoint in map(dict, entry["endpoints"] if entry else []):
        _wait_for_port(server, endpoint)
        tls = client.Client(clean_client.target_of(endpoint, HANDSHAKE_SECONDS))
        # Some open the port before their key store. They log in once, so asking again costs no try.
        deadline = time.monotonic() + warm_up
        while time.monotonic() < deadline and "error" in tls.handshake():
            time.sleep(1)
        # One alone first: if a handshake makes a worker log in and that fails, it costs one try and not ten.
        _require_good(endpoint, tls.handshake())
        with ThreadPoolExecutor(CLIENTS) as pool:
            attempts = [pool.submit(tls.handshake) for _number in range(HANDSHAKES)]
        for attempt in attempts:
            _require_good(endpoint, attempt.result())
    _require_active(server)


def _require_active(server: control.Server) -> None:
    if not server.status().active:
        raise HostError(f"{server.name} stopped after it started. {server.recent_log()}")


def _wait_for_port(server: control.Server, endpoint: Record) -> None:
    deadline = time.monotonic() + START_SECONDS
    while True:
        try:
            socket.create_connection((endpoint["host"], endpoint["port"]), HANDSHAKE_SECONDS).close()
            return
        except OSError as error:
            _require_active(server)
            if time.monotonic() > deadline:
                raise HostError(f"Nothing answers on port {endpoint['port']}: {error}.") from None
        time.sleep(0.1)


def _require_good(endpoint: Record, answer: Record) -> None:
    where = f"{endpoint['name']} (port {endpoint['port']})"
    if "error" in answer:
        raise HostError(f"A handshake with {where} failed: {answer['error']}.")
    if endpoint["fingerprint"] not in (None, hashlib.sha256(bytes.fromhex(answer["certificate"])).hexdigest()):
        raise HostError(f"{where} serves a certificate other than its own. Does another site have its name and port?")
