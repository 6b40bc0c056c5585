# SPDX-License-Identifier: GPL-3.0-or-later
"""A stand-in for an ACME CA, beneath the `acme` library's HTTP client, and with a clock that only tests move.

It checks signatures, nonces, ownership and the order of steps as RFC 8555 asks, and shares no code with the library.
On request it keeps rules of Let's Encrypt's Boulder, or of step-ca.
"""

import base64
import datetime
import hashlib
import hmac
import ipaddress
import itertools
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import josepy
import pytest
import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes

from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record

from .authority import Authority, pem

URL, DAY = "https://ca.test", 86400
ALGORITHMS = {"P-256": "ES256", "P-384": "ES384", "P-521": "ES512", None: "RS256"}
Reply = tuple[int, Record | str, dict[str, str]]


class Problem(Exception):
    def __init__(self, kind: str, detail: str | None, status: int = 400, wait: str = "", **more: Any) -> None:
        self.headers = {"Content-Type": "application/problem+json", **({"Retry-After": wait} if wait else {})}
        self.status, self.body = status, {"type": f"urn:ietf:params:acme:error:{kind}", "detail": detail, **more}


class Killed(BaseException):
    """The controller's process ends here."""


@dataclass(eq=False)
class Order:
    account: str
    names: list[str]
    states: dict[str, str]  # of each name's challenge
    tokens: dict[str, str]
    errors: dict[str, Record] = field(default_factory=dict)
    ended: str | None = None  # its status from finalisation on
    error: Record | None = None
    certificate: x509.Certificate | None = None
    replaces: x509.Certificate | None = None
    profile: str | None = None
    placed: float = 0
    is_exempt: bool = False  # from the weekly limit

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
        self.is_boulder, self.is_step_ca = False, False
        self.profiles: list[str] = []
        self.revoked: dict[x509.Certificate, int | None] = {}  # with the reason
        self.backdating = 0
        self.retry_after: str | None = None  # for what it has not decided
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
        start, end = (_moment(self.now - self.backdating + days * DAY) for days in (0, self.days))
        serial, key = x509.random_serial_number(), self.issuer.key
        builder = x509.CertificateBuilder(self.issuer.name, asked.subject, asked.public_key(), serial, start, end)
        builder = builder.add_extension(x509.SubjectAlternativeName(map(_general_name, names or _names(asked))), False)
        builder = builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), False)
        self.issued.append(builder.sign(key, hashes.SHA256()))
        return self.issued[-1]

    def _take_over_clock(self, patch: pytest.MonkeyPatch) -> None:
        def sleep(seconds: float) -> None:
            if seconds < 1:  # subprocess waits for a child that way
                really_sleep(seconds)
            else:
                self.now += seconds

        really_sleep = time.sleep

        patch.setattr(time, "sleep", sleep)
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
            status, body, headers = problem.status, problem.body, problem.headers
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
            meta = {
                "caaIdentities": ["letsencrypt.org"] * self.is_boulder,
                "profiles": dict.fromkeys(self.profiles, ""),
            }
            kinds = ("newNonce", "newAccount", "newOrder", "revokeCert", *["renewalInfo"] * (not self.is_step_ca))
            return 200, {**{name: f"{URL}/{name}" for name in kinds}, "meta": meta}, {}
        if kind == "newNonce":
            return 200, "", {}
        if kind == "renewalInfo":
            return self._renewal_info(int.from_bytes(decoded(rest[0].partition(".")[2]), "big"))
        header, payload = self._verified(url, signed)
        if kind == "newAccount":
            return self._new_account(header["jwk"], payload)
        if kind == "newOrder":
            return self._new_order(header["kid"], **payload)
        if kind == "revokeCert":
            return self._revoke(header["kid"], **payload)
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
        if wish.get("onlyReturnExisting"):
            raise Problem("accountDoesNotExist", "No such account")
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

    def _new_order(
        self, account: str, identifiers: list[Record], replaces: str | None = None, profile: str | None = None
    ) -> Reply:
        names = [each["value"] for each in identifiers]
        if identifiers != list(map(_identifier, names)) or profile not in (None, *self.profiles):
            raise Problem("malformed", "A name has the wrong type, or the profile is unknown")
        if self.is_boulder and profile != "shortlived" and any(each["type"] == "ip" for each in identifiers):
            raise Problem("rejectedIdentifier", "The profile does not permit addresses")
        order = Order(account, names, {}, {}, replaces=self._replaced(account, names, replaces), profile=profile)
        order = (self.is_boulder and self._as_boulder(order)) or order
        if order not in self.orders:
            order.states = {name: "valid" if name in self.validated else "pending" for name in names}
            order.tokens = {name: encoded(hashlib.sha256(str(next(self._numbers)).encode()).digest()) for name in names}
            self.orders.append(order)
        return 201, self._order(order)[1], {"Location": self._url("order", order)}

    def _replaced(self, account: str, names: list[str], replaces: str | None) -> x509.Certificate | None:
        if replaces is None:
            return None
        key_id, serial = map(decoded, replaces.split("."))
        issuer = x509.SubjectKeyIdentifier.from_public_key(self.issuer.key.public_key()).digest
        number = int.from_bytes(serial, "big", signed=True) if key_id == issuer else None
        earlier = next((it for it in self.orders if it.certificate and it.certificate.serial_number == number), None)
        if not earlier or not set(earlier.names) & set(names):
            raise Problem("malformed", "No such certificate, or it has none of the names", 404)
        if earlier.account != account:
            raise Problem("unauthorized", "Another account ordered it", 403)
        if any(each.replaces == earlier.certificate and each.status != "invalid" for each in self.orders):
            raise Problem("alreadyReplaced", "It has a replacement order", 409)
        return earlier.certificate

    def _as_boulder(self, wish: Order) -> Order | None:
        """Applies the weekly limit. Returns the account's open order for the same names, whatever that replaces."""
        alike = [each for each in self.orders if set(each.names) == set(wish.names)]
        window = self.windows.get(wish.replaces.serial_number) if wish.replaces else None
        wish.placed, wish.is_exempt = self.now, bool(window and window[0] <= self.now)
        counted = [
            each for each in alike if each.certificate and not each.is_exempt and each.placed > self.now - 7 * DAY
        ]
        if len(counted) >= 5 and not wish.is_exempt:
            said = "too many certificates (5) already issued for this exact set of identifiers in the last 168h0m0s"
            raise Problem("rateLimited", said, 429, wait=str(34 * 3600))
        own = (each for each in alike if (each.account, each.profile) == (wish.account, wish.profile))
        return next((each for each in own if each.status in ("pending", "ready")), None)

    def _revoke(self, account: str, certificate: str, reason: int | None = None) -> Reply:
        found = x509.load_der_x509_certificate(decoded(certificate))
        if not any(each.certificate == found and each.account == account for each in self.orders):
            raise Problem("unauthorized", "The account did not order it", 403)
        if found in self.revoked:
            raise Problem("alreadyRevoked", "It is revoked")
        self.revoked[found] = reason
        return 200, "", {}

    def _url(self, kind: str, order: Order, *more: str) -> str:
        return "/".join([URL, kind, str(self.orders.index(order)), *more])

    def _order(self, order: Order) -> Reply:
        body: Record = {"status": order.status, "finalize": self._url("finalize", order)}
        body["identifiers"] = list(map(_identifier, order.names))
        body["authorizations"] = [self._url("authorization", order, name) for name in order.names]
        body |= {"certificate": self._url("certificate", order)} if order.certificate else {}
        return 200, body | ({"error": order.error} if order.error else {}), self._waiting()

    def _waiting(self) -> dict[str, str]:
        return {"Retry-After": self.retry_after} if self.retry_after else {}

    def _authorization(self, order: Order, name: str) -> Reply:
        state = order.states[name].replace("processing", "pending")
        body: Record = {"status": state, "identifier": _identifier(name.removeprefix("*."))}
        return (
            200,
            {**body, "challenges": [self._described(order, name, kind) for kind in self.offered]},
            self._waiting(),
        )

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
        order.errors.clear()
        if (place, text) not in self.published:
            order.states[name] = "pending" if self.is_step_ca else "invalid"
            order.errors[f"{name} {kind}"] = Problem("unauthorized", "No response was found").body
        elif self.is_boulder:
            self.validated.add(name)
        return (
            200,
            self._described(order, name, kind),
            {"Link": f'<{self._url("authorization", order, name)}>;rel="up"'},
        )

    def _finalize(self, order: Order, csr: str) -> Reply:
        asked = x509.load_der_x509_csr(decoded(csr))
        if order.status != "ready":
            raise Problem("orderNotReady", "The order is not ready", 403)
        common = [str(each.value) for each in asked.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)]
        if any(_identifier(each)["type"] == "ip" or each not in order.names for each in common):
            raise Problem("badCSR", "The common name is not one of the order's host names")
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
    return [str(each.value) for each in request.extensions.get_extension_for_class(x509.SubjectAlternativeName).value]


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def _identifier(name: str) -> Record:
    return {"type": "dns" if isinstance(_general_name(name), x509.DNSName) else "ip", "value": name}
