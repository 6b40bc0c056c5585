# SPDX-License-Identifier: GPL-3.0-or-later
"""What clients see of one name on one TLS listener. It makes handshakes only, and sends no request."""

import contextlib
import functools
import socket
import ssl
import time
import warnings
from typing import Dict, List, NamedTuple, Optional, Sequence

from .._base.errors import HostError
from .._base.shapes import Record, TypedDict
from .._base.x509 import certificates
from .._base.x509.certificates import Certificate
from . import client, flight, hello, key_exchange, served_chain
from .flight import Flight

TLS13, DHE = "TLS 1.3", "DHE"
# The kinds of suite before TLS 1.3, each as OpenSSL selects it.
KINDS = {
    "ECDHE with RSA": "kEECDH+aRSA",
    "ECDHE with ECDSA": "kEECDH+aECDSA",
    DHE: "kEDH",
    "RSA key exchange": "kRSA",
    "AES-GCM": "AESGCM",
    "AES-CBC": "AES:!AESGCM:!AESCCM",
    "ChaCha20": "CHACHA20",
}
OLDER_PROTOCOLS = ("TLSv1.2", "TLSv1.1", "TLSv1")
# Asks for an OCSP response, from any responder.
WITH_STAPLE = {flight.STATUS_REQUEST: b"\x01\0\0\0\0"}
TOO_SLOW = "it does not answer in time"
NO_STAPLE, OWN_STAPLE, OTHER_STAPLE = "none", "own", "other"


class Sent(TypedDict):
    """One certificate of a chain."""

    fingerprint: str
    subject: str
    issuer: str
    serial: str
    key: str
    names: List[str]
    not_after: str
    valid: bool


class View(TypedDict, total=False):
    """What was not examined is left out."""

    error: Optional[str]  # why no handshake completes
    certificates: Dict[str, Sent]  # by key algorithm
    issuers: Dict[str, List[Sent]]
    protocols: List[str]
    suites: List[str]  # the kinds that complete a handshake, as far as a client without a certificate gets
    failing: List[str]  # those that the server picks, and then fails with
    groups: List[str]
    dh_bits: int
    client_auth: str  # none, optional or required
    client_cas: List[str]
    alpn: Optional[str]
    stapling: str


class Attempt(NamedTuple):
    """One handshake with a real client."""

    error: Optional[str]  # also None if it was turned away only for having no certificate
    messages: flight.Messages = {}
    protocol: str = ""
    leaf: Optional[Certificate] = None
    alpn: Optional[str] = None
    turned_away: bool = False


def glance(target: Record) -> View:
    """The certificate that an ordinary client gets."""
    try:
        made = _attempt(target, None)
    except (OSError, HostError) as error:
        return {"error": _text(error)}
    if made.error or not made.leaf:
        return {"error": made.error}
    return {"error": None, "certificates": {made.leaf.public_key.algorithm: _sent(made.leaf)}}


def look(target: Record) -> View:
    try:
        return _look(target)
    except (OSError, HostError) as error:
        return {"error": _text(error)}


def speaks_tls(target: Record) -> bool:
    """Also if it answers with an alert."""
    offer = hello.Offer(hello.PROTOCOLS["TLSv1.3"], [*hello.TLS13_SUITES, *hello.OLDER_SUITES], hello.GROUPS, {})
    with contextlib.suppress(OSError), client.connect(target) as link:
        link.sendall(hello.client_hello(offer, None))
        return link.recv(2) in (bytes([client.HANDSHAKE_RECORD, 3]), bytes([hello.ALERT_RECORD, 3]))
    return False


def _look(target: Record) -> View:
    attempts = {kind: _attempt(target, kind) for kind in (TLS13, *KINDS) if _context(kind)}
    working = {kind: each for kind, each in attempts.items() if not each.error}
    if not working:
        return {"error": next(iter(attempts.values())).error}
    older = _older_protocols(target)
    flights = [flight.read(each.messages, each.protocol) for kind, each in working.items() if kind != TLS13]
    stapled = list(older.values())[:1]
    if not flights:
        flights = stapled = _tls13_flights(target)
    leaves = [each.leaf for each in working.values() if each.leaf] + [each.chain[0] for each in flights]
    protocols = [*(["TLSv1.3"] if TLS13 in working else []), *older]
    view: View = {
        "error": None,
        "certificates": {each.public_key.algorithm: _sent(each) for each in leaves},
        "issuers": {each.chain[0].public_key.algorithm: list(map(_sent, each.chain[1:])) for each in flights},
        "protocols": protocols,
        "suites": list(working),
        "failing": [kind for kind, each in attempts.items() if each.error and hello.SERVER_HELLO in each.messages],
        "groups": _groups(target, protocols, leaves),
        "alpn": _attempt(target, "ALPN").alpn,
    }
    if DHE in working:
        view["dh_bits"] = flight.dh_bits(working[DHE].messages)
    if flights:
        demand = "required" if any(each.turned_away for each in working.values()) else "optional"
        view["client_auth"] = "none" if flights[0].client_cas is None else demand
        view["client_cas"] = flights[0].client_cas or []
    if stapled:
        view["stapling"] = _stapling(stapled[0])
    return view


def _attempt(target: Record, kind: Optional[str]) -> Attempt:
    """Raises OSError if the server does not answer in time, which says nothing about what it offers."""
    context, error = _context(kind), None
    if not context:
        return Attempt("this host's OpenSSL cannot offer it")
    with client.connect(target) as link:
        connection = client.Connection(link, context, target["sni"], None)
        try:
            connection.await_end()
        except (ssl.SSLError, ConnectionError) as failure:
            error = _text(failure)
        messages, tls = dict(client.plain_messages(connection.first_bytes)), connection.tls
        if not error:
            leaf = certificates.parse(tls.getpeercert(binary_form=True) or b"")
            agreed = Attempt(None, messages, tls.version() or "", leaf, tls.selected_alpn_protocol())
            return agreed._replace(turned_away=_is_turned_away(connection))
    if client.CERTIFICATE_REQUEST not in messages:
        return Attempt(error, messages)
    protocol = hello.PROTOCOL_NAMES[hello.read_server_hello(messages[hello.SERVER_HELLO]).version]
    return Attempt(None, messages, protocol, flight.read(messages, protocol).chain[0], turned_away=True)


def _is_turned_away(connection: client.Connection) -> bool:
    """In TLS 1.3 the client has finished before the server misses its certificate."""
    try:
        connection.close()
    except OSError as error:
        return "ALERT" in str(getattr(error, "reason", ""))
    return False


@functools.lru_cache(maxsize=None)
def _context(kind: Optional[str]) -> Optional[ssl.SSLContext]:
    """None if this host's OpenSSL has no such suite. Other kinds than those of suites get every suite."""
    context = client.lenient_context()
    # Python 3.6 can choose protocols only through these options, which later releases deprecate.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        if kind == TLS13:
            context.options |= ssl.OP_NO_TLSv1 | ssl.OP_NO_TLSv1_1 | ssl.OP_NO_TLSv1_2
        elif kind in KINDS:
            context.options |= getattr(ssl, "OP_NO_TLSv1_3", 0)
    if kind == "ALPN":
        context.set_alpn_protocols(["h2", "http/1.1"])
    try:
        if kind in KINDS:
            context.set_ciphers(f"{KINDS[str(kind)]}:!aNULL:!eNULL:!PSK:!SRP:@SECLEVEL=0")
    except ssl.SSLError:
        return None
    return context


def _older_protocols(target: Record) -> Dict[str, Flight]:
    """Those in which the server gets as far as signing. The host's own OpenSSL may no longer offer them."""
    found = {}
    for protocol in OLDER_PROTOCOLS:
        offer = hello.Offer(hello.PROTOCOLS[protocol], hello.OLDER_SUITES, hello.GROUPS, {}, WITH_STAPLE)
        with contextlib.suppress(hello.Broken, ConnectionError):
            messages = hello.answer(target, offer, hello.SERVER_HELLO_DONE) or {}
            is_same = messages and hello.read_server_hello(messages[hello.SERVER_HELLO]).version == offer.version
            if is_same and client.CERTIFICATE in messages:
                found[protocol] = flight.read(messages, protocol)
    return found


def _tls13_flights(target: Record) -> List[Flight]:
    """One for each kind of key that the site has."""
    traces = (flight.traced(served_chain.shown(target, each, "-msg", "-status")) for each in ("rsa", "ec"))
    return [flight.read(each, "TLSv1.3") for each in traces if client.CERTIFICATE in each]


def _groups(target: Record, protocols: Sequence[str], leaves: Sequence[Certificate]) -> List[str]:
    """A server that hangs up instead of declining has named all of its groups by then."""
    suites = {each: list(key_exchange.ECDHE_SUITES) for each in protocols}
    key = next((each.public_key.spec for each in leaves if each.public_key.algorithm == "ec"), "")
    return sorted(key_exchange.scan(target, suites, key, lambda: None)[0])


def _stapling(sent: Flight) -> str:
    if not sent.staple:
        return NO_STAPLE
    return OWN_STAPLE if sent.chain[0].serial.whole in sent.staple else OTHER_STAPLE


def _sent(certificate: Certificate) -> Sent:
    about = certificate.describe()
    return {
        "fingerprint": about["fingerprint"],
        "subject": about["subject"],
        "issuer": about["issuer"],
        "serial": about["serial"],
        "key": about["key"],
        "names": about["names"],
        "not_after": about["not_after"],
        "valid": certificate.not_before <= time.time() <= certificate.not_after,
    }


def _text(error: Exception) -> str:
    if isinstance(error, socket.timeout):
        return TOO_SLOW
    return str(getattr(error, "reason", None) or getattr(error, "strerror", None) or error).replace("_", " ").lower()
