# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a service really serves. "Syntax OK" and "active" prove nothing."""

import contextlib
import hashlib
import socket
import time
from typing import List, Optional, Sequence

from .._base.cache import cached_reads
from .._base.errors import HostError
from .._base.shapes import Record
from .._base.stored import Traits
from .._keys.pkcs11.token import Token
from .._ledger import awaited, registry
from .._proof import clean_client
from . import control

HANDSHAKE_SECONDS = 30
# Workers that are new to a token fail under concurrency, and pass single requests.
CLIENTS, HANDSHAKES = 10, 20
# One slow or lost connection to a busy server is no reason to restart it.
TRIES, GLANCE_SECONDS = 3, 15


def require_serving(
    unit: str, scripts: Optional[Record] = None, adopted: Sequence[Record] = (), own: Optional[List[Record]] = None
) -> None:
    """Judges the unit by its registry entry, which is swapped and restored along with its files.

    The sites that were `adopted` before have to serve also once they are given back. `own` replace the entry's.
    """
    server = control.find(unit, scripts)
    entry = registry.service(unit)
    own = [dict(each) for each in awaited.answering(entry)] if own is None else own
    for endpoint in [*own, *(each for each in adopted if all(each["name"] != other["name"] for other in own))]:
        traits = endpoint.get("traits", entry["traits"] if entry else registry.PLAIN)  # an undo can remove the entry
        _wait_for_port(server, endpoint, traits["start_seconds"])
        tls = clean_client.for_health(endpoint, HANDSHAKE_SECONDS)
        # Some open the port before their key store. They log in once, so retrying costs no login attempt.
        _wait_for_warm_up(server, endpoint, traits)
        # One alone first: if a handshake makes a worker log in and that fails, it costs one login attempt, not ten.
        _require_good(endpoint, tls.handshake())
        for answer in tls.handshakes(HANDSHAKES, CLIENTS):
            _require_good(endpoint, answer)
    _require_active(server)


class CannotTell(HostError):
    """A handshake can make a worker log in, and the token has no login attempt to spare."""


def why_not_serving(unit: str, tokens: Sequence[Token]) -> Optional[str]:
    """Checks a service that was not changed, with one handshake for each of its keys."""
    server, entry = control.find(unit), registry.service(unit)
    traits = entry["traits"] if entry else registry.PLAIN
    by_key = {each["fingerprint"] or each["name"]: dict(each) for each in reversed(awaited.answering(entry))}
    for endpoint in by_key.values():
        problem = why_no_handshake(endpoint, tokens)
        # A JVM is active long before it serves.
        while problem and traits["key_store"] and time.monotonic() < _ready_by(server, traits["start_seconds"]):
            time.sleep(1)
            tokens = _reread(tokens)
            problem = why_no_handshake(endpoint, tokens)
        if problem:
            return problem
    return None


def why_no_handshake(endpoint: Record, tokens: Sequence[Token] = ()) -> Optional[str]:
    tls = clean_client.for_health(endpoint, GLANCE_SECONDS)
    for _try in range(TRIES):
        for token in (each for each in tokens if each.failures):
            raise CannotTell(f"the failed logins to the {token} to be cleared")
        answer = tls.handshake()
        if "error" not in answer:
            return None
        tokens = _reread(tokens)
    return f"{endpoint['name']} (port {endpoint['port']}) completes no handshake: {answer['error']}"


def _ready_by(server: control.Server, seconds: int) -> float:
    with cached_reads():  # a new cache, since the server may have stopped meanwhile
        return server.started_at() + seconds if server.status().active else 0


def _reread(tokens: Sequence[Token]) -> Sequence[Token]:
    with contextlib.suppress(HostError):  # where we cannot read a token, the server cannot log in
        return [token.reread() if token.info.flags else token for token in tokens]
    return tokens


def _require_active(server: control.Server) -> None:
    if not server.status().active:
        raise HostError(f"{server.name} stopped after it started.{server.recent_log()}")


def _wait_for_port(server: control.Server, endpoint: Record, seconds: int) -> None:
    deadline = time.monotonic() + seconds
    while True:
        try:
            socket.create_connection((endpoint["host"], endpoint["port"]), HANDSHAKE_SECONDS).close()
            return
        except OSError as error:
            _require_active(server)
            if time.monotonic() > deadline:
                raise HostError(
                    f"Nothing answers on port {endpoint['port']} after {seconds} seconds: {error}."
                ) from None
        time.sleep(0.1)


def _wait_for_warm_up(server: control.Server, endpoint: Record, traits: Traits) -> None:
    """One that takes connections and gives no answer yet is still starting, for as long as a start may take."""
    began, tls = time.monotonic(), clean_client.for_health(endpoint, GLANCE_SECONDS)
    while traits["library"] == "JSSE" or traits["warm_up_seconds"]:
        answer = tls.handshake()
        limit = traits["start_seconds" if answer.get("reply", "") is None else "warm_up_seconds"]
        if "error" not in answer or time.monotonic() > began + limit:
            return
        _require_active(server)
        time.sleep(1)


def _require_good(endpoint: Record, answer: Record) -> None:
    where = f"{endpoint['name']} (port {endpoint['port']})"
    if "error" in answer:
        raise HostError(f"A handshake with {where} failed: {answer['error']}.")
    if endpoint["fingerprint"] not in (None, hashlib.sha256(bytes.fromhex(answer["certificate"])).hexdigest()):
        raise HostError(
            f"{where} serves a certificate other than its own. Check for another site with the same name and port."
        )
