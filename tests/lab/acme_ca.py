# SPDX-License-Identifier: GPL-3.0-or-later
"""A stand-in for an ACME CA, beneath the `acme` library's HTTP client, and with a clock that only tests move.

It checks signatures, nonces, ownership and the order of steps as RFC 8555 asks, and shares no code with the library.
"""

import base64
import datetime
import hashlib
import hmac
import itertools
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import josepy
import pytest
import requests
from acme import client
from cryptography import x509
from cryptography.hazmat.primitives import hashes

from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record
from ansible_collections.zlinux.crypto.plugins.plugin_utils._issuance import authority

from .authority import Authority, pem

URL, DAY = "https://ca.test", 86400
ALGORITHMS = {"P-256": "ES256", "P-384": "ES384", "P-521": "ES512", None: "RS256"}
Reply = tuple[int, Record | str, dict[str, str]]


class Problem(Exception):
    def __init__(self, kind: str, detail: str | None, status: int = 400, **more: Any) -> None:
        self.status, self.body = status, {"type": f"urn:ietf:params:acme:error:{kind}", "detail": detail, **more}


class Killed(BaseException):
    """The controller's process ends here."""


@dataclass
class Order:
    account: str
    names: list[str]
    states: dict[str, str]  # of each name's challenge
    tokens: dict[str, str]
    errors: dict[str, Record] = field(default_factory=dict)
    ended: str | None = None  # its status from finalisation on
    error: Record | None = None
    certificate: x509.Certificate | None = None

    @property
    def status(self) -> str:
        states = set(self.states.values())
        return self.ended or ("invalid" if "invalid" in states else "ready" if states == {"valid"} else "pending")


def encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decoded(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


class AcmeCa:
    def __init__(self, patch: pytest.MonkeyPatch) -> None:
        self.now, self.days, self.issuer = float(int(time.time())), 90, Authority("ACME test root")
        self.accounts: dict[str, Record] = {}
        self.orders: list[Order] = []
        self.issued: list[x509.Certificate] = []
        self.requests: list[tuple[str, str]] = []  # the kind of each, and all that it carried
        self.published: set[tuple[str, str]] = set()  # what it finds at a URL or a DNS name
        self.offered = ["http-01", "dns-01"]
        self.validated: set[str] = set()  # the names that need no challenge
        self.bindings: dict[str, bytes] = {}  # if there are any, an account needs one
        self.windows: dict[int, tuple[float, float]] = {}  # when to renew, by serial number
        self.bad_nonces, self.is_deciding = 0, True
        self.private_root: str | None = None  # of its own TLS certificate
        self.instead: dict[str, Callable[[], Reply]] = {}  # by the kind of request
        self._nonces: set[str] = set()
        self._numbers = itertools.count()
        patch.setattr(requests.adapters.HTTPAdapter, "send", lambda _self, request, **more: self._send(request, **more))
        # Not this machine's proxies, logins and roots.
        patch.setattr(requests.Session, "trust_env", property(lambda _self: False, lambda _self, _value: None), False)
        self._take_over_clock(patch)

    def count(self, kind: str) -> int:
        return sum(each == kind for each, _text in self.requests)

    def sign(self, request: str, names: list[str] | None = None) -> x509.Certificate:
        """From now on, by its clock. Without `names`, for those of the request."""
        asked = x509.load_pem_x509_csr(request.encode())
        start, end = (_moment(self.now + days * DAY) for days in (0, self.days))
        serial, key = x509.random_serial_number(), self.issuer.key
        builder = x509.CertificateBuilder(self.issuer.name, asked.subject, asked.public_key(), serial, start, end)
        builder = builder.add_extension(x509.SubjectAlternativeName(map(x509.DNSName, names or _names(asked))), False)
        builder = builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), False)
        self.issued.append(builder.sign(key, hashes.SHA256()))
        return self.issued[-1]

    def _take_over_clock(self, patch: pytest.MonkeyPatch) -> None:
        def sleep(seconds: float) -> None:
            self.now += seconds

        def now(_class: type, zone: datetime.tzinfo | None = None) -> datetime.datetime:
            return datetime.datetime.fromtimestamp(self.now, zone)

        stopped = type("datetime", (datetime.datetime,), {"now": classmethod(now)})
        for module in (client, authority):
            patch.setattr(module, "datetime", SimpleNamespace(**{**vars(datetime), "datetime": stopped}))
        patch.setattr(client, "time", SimpleNamespace(sleep=sleep))
        patch.setattr(time, "time", lambda: self.now)

    def _send(self, request: Any, verify: bool | str, timeout: float | None, **_more: Any) -> requests.Response:
        if not (verify and timeout):
            pytest.fail("The client does not check the CA's certificate, or would wait for ever.")
        if self.private_root != (Path(verify).read_text() if isinstance(verify, str) else None):
            raise requests.exceptions.SSLError("certificate verify failed")
        kind, *rest = request.url.split("/")[3:]
        signed = json.loads(request.body or "{}")
        self.requests.append((kind, "".join(decoded(signed.get(it, "")).decode() for it in ("protected", "payload"))))
        try:
            status, body, headers = self._reply(kind, rest, request.url, signed)
        except Problem as problem:
            status, body, headers = problem.status, problem.body, {"Content-Type": "application/problem+json"}
        nonce = encoded(f"nonce {next(self._numbers)}".encode())
        self._nonces.add(nonce)
        response = requests.Response()
        response.status_code, response.request, response.url = status, request, request.url
        response.headers.update({"Content-Type": "application/json", "Replay-Nonce": nonce, **headers})
        response._content = (body if isinstance(body, str) else json.dumps(body)).encode()
        return response

    def _reply(self, kind: str, rest: list[str], url: str, signed: Record) -> Reply:
        if kind in self.instead:
            return self.instead[kind]()
        if kind == "directory":
            return 200, {name: f"{URL}/{name}" for name in ("newNonce", "newAccount", "newOrder", "renewalInfo")}, {}
        if kind == "newNonce":
            return 200, "", {}
        if kind == "renewalInfo":
            return self._renewal_info(int.from_bytes(decoded(rest[0].partition(".")[2]), "big"))
        header, payload = self._verified(url, signed)
        if kind == "newAccount":
            return self._new_account(header["jwk"], payload)
        if kind == "newOrder":
            return self._new_order(header["kid"], [each["value"] for each in payload["identifiers"]])
        order = self.orders[int(rest[0])]
        if order.account != header["kid"]:
            raise Problem("unauthorized", "It belongs to another account", 403)
        if kind == "challenge" and not signed["payload"]:  # it only reads
            return 200, self._described(order, *rest[1:]), {}
        reply: Reply = getattr(self, f"_{kind}")(order, *rest[1:], **payload)
        return reply

    def _verified(self, url: str, signed: Record) -> tuple[Record, Record]:
        if not signed:
            raise Problem("malformed", "This needs a POST", 405)
        header = json.loads(decoded(signed["protected"]))
        if header["nonce"] not in self._nonces or self.bad_nonces:
            self.bad_nonces = max(0, self.bad_nonces - 1)
            raise Problem("badNonce", "Try another nonce")
        self._nonces.remove(header["nonce"])
        if "jwk" not in header if url.endswith("/newAccount") else header.get("kid") not in self.accounts:
            raise Problem("accountDoesNotExist", "No such account")
        key = header.get("jwk") or self.accounts[header["kid"]]["key"]
        if header["alg"] != ALGORITHMS[key.get("crv")]:
            raise Problem("badSignatureAlgorithm", "It does not fit the key")
        text, public = f"{signed['protected']}.{signed['payload']}".encode(), josepy.JWK.from_json(key)
        if header["url"] != url or not getattr(josepy, header["alg"]).verify(
            public.key,  # type: ignore[attr-defined]
            text,
            decoded(signed["signature"]),
        ):
            raise Problem("malformed", "The signature is not valid")
        return header, json.loads(decoded(signed["payload"]) or "{}")

    def _new_account(self, key: Record, wish: Record) -> Reply:
        known = next((url for url, each in self.accounts.items() if each["key"] == key), None)
        if known:
            return 200, {"status": "valid"}, {"Location": known}
        if wish.get("termsOfServiceAgreed") is not True:
            raise Problem("malformed", "The terms were not agreed to")
        if self.bindings and not self._is_bound(key, wish.get("externalAccountBinding")):
            raise Problem("externalAccountRequired", "The binding is missing or wrong", 403)
        url = f"{URL}/account/{next(self._numbers)}"
        self.accounts[url] = {"key": key, "contact": wish.get("contact")}
        return 201, {"status": "valid"}, {"Location": url}

    def _is_bound(self, key: Record, binding: Record | None) -> bool:
        if not binding:
            return False
        secret = self.bindings.get(json.loads(decoded(binding["protected"])).get("kid"), b"")
        expected = hmac.digest(secret, f"{binding['protected']}.{binding['payload']}".encode(), "sha256")
        return decoded(binding["signature"]) == expected and json.loads(decoded(binding["payload"])) == key

    def _new_order(self, account: str, names: list[str]) -> Reply:
        states = {name: "valid" if name in self.validated else "pending" for name in names}
        tokens = {name: encoded(hashlib.sha256(str(next(self._numbers)).encode()).digest()) for name in names}
        self.orders.append(Order(account, names, states, tokens))
        return 201, self._order(self.orders[-1])[1], {"Location": self._url("order", self.orders[-1])}

    def _url(self, kind: str, order: Order, *more: str) -> str:
        return "/".join([URL, kind, str(self.orders.index(order)), *more])

    def _order(self, order: Order) -> Reply:
        body: Record = {"status": order.status, "finalize": self._url("finalize", order)}
        body["identifiers"] = [{"type": "dns", "value": name} for name in order.names]
        body["authorizations"] = [self._url("authorization", order, name) for name in order.names]
        body |= {"certificate": self._url("certificate", order)} if order.certificate else {}
        return 200, body | ({"error": order.error} if order.error else {}), {}

    def _authorization(self, order: Order, name: str) -> Reply:
        state = order.states[name].replace("processing", "pending")
        body: Record = {"status": state, "identifier": {"type": "dns", "value": name.removeprefix("*.")}}
        return 200, {**body, "challenges": [self._described(order, name, kind) for kind in self.offered]}, {}

    def _described(self, order: Order, name: str, kind: str) -> Record:
        body = {"type": kind, "url": self._url("challenge", order, name, kind), "token": order.tokens[name]}
        error = order.errors.get(f"{name} {kind}")
        return {**body, "status": order.states[name], **({"error": error} if error else {})}

    def _challenge(self, order: Order, name: str, kind: str) -> Reply:
        if order.states[name] != "pending":
            raise Problem("malformed", "The challenge is not pending")
        key = json.dumps(self.accounts[order.account]["key"], sort_keys=True, separators=(",", ":"))
        text = f"{order.tokens[name]}.{encoded(hashlib.sha256(key.encode()).digest())}"
        place = f"http://{name}/.well-known/acme-challenge/{order.tokens[name]}"
        if kind == "dns-01":
            place, text = "_acme-challenge." + name.removeprefix("*."), encoded(hashlib.sha256(text.encode()).digest())
        order.states[name] = "processing" if not self.is_deciding else "valid"
        if (place, text) not in self.published:
            order.states[name] = "invalid"
            order.errors[f"{name} {kind}"] = Problem("unauthorized", "No response was found").body
        return (
            200,
            self._described(order, name, kind),
            {"Link": f'<{self._url("authorization", order, name)}>;rel="up"'},
        )

    def _finalize(self, order: Order, csr: str) -> Reply:
        asked = x509.load_der_x509_csr(decoded(csr))
        if order.status != "ready":
            raise Problem("orderNotReady", "The order is not ready", 403)
        if not asked.is_signature_valid or set(_names(asked)) != set(order.names):
            raise Problem("badCSR", "The request does not fit the order")
        request = f"-----BEGIN CERTIFICATE REQUEST-----\n{base64.b64encode(decoded(csr)).decode()}\n"
        order.ended, order.certificate = "valid", self.sign(request + "-----END CERTIFICATE REQUEST-----\n")
        return self._order(order)

    def _certificate(self, order: Order) -> Reply:
        assert order.certificate
        return 200, pem(order.certificate), {"Content-Type": "application/pem-certificate-chain"}

    def _renewal_info(self, serial: int) -> Reply:
        if serial not in self.windows:
            raise Problem("malformed", "No such certificate", 404)
        start, end = (_moment(each).isoformat() for each in self.windows[serial])
        return 200, {"suggestedWindow": {"start": start, "end": end}}, {}


def raising(error: BaseException) -> Callable[[], Reply]:
    """For `AcmeCa.instead`."""

    def reply() -> Reply:
        raise error

    return reply


def _moment(seconds: float) -> datetime.datetime:
    return datetime.datetime.fromtimestamp(seconds, datetime.timezone.utc)


def _names(request: x509.CertificateSigningRequest) -> list[str]:
    return request.extensions.get_extension_for_class(x509.SubjectAlternativeName).value.get_values_for_type(
        x509.DNSName
    )
