# SPDX-License-Identifier: GPL-3.0-or-later
"""What an ACME CA is asked: RFC 8555, with renewal information (RFC 9773) and profiles."""

import base64
import contextlib
import datetime
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import der, issue
from ...module_utils._base.x509.certificates import Certificate
from .._inventory.issuers import DNS, Acme
from . import connection
from .connection import Connection, Refused, reason_in

with contextlib.suppress(ImportError):  # `connection.require_library` says so
    from acme import challenges, messages
    from cryptography import x509

Answer = TypeVar("Answer")

KEY_COMPROMISE = 1
LOST = "The ACME order has failed or expired. The next run places a new one."


@contextlib.contextmanager
def opened(settings: Acme, account_pem: str | None = None) -> Iterator["Authority"]:
    with connection.opened(settings, account_pem) as link:
        yield Authority(settings, link)


def advice(settings: Acme, ask: Callable[["Authority"], Answer]) -> Answer | None:
    """What needs no account. It waits for no busy CA, and is None if the CA cannot be asked."""
    if not connection.MISSING:
        with contextlib.suppress(Refused), opened(settings._replace(seconds=0)) as ca:
            return ask(ca)
    return None


class Authority:
    def __init__(self, settings: Acme, link: Connection) -> None:
        self._settings, self._link, self._directory = settings, link, link.directory
        self._meta: Record = link.directory.get("meta") or {}

    @property
    def is_lets_encrypt(self) -> bool:
        """Its staging service has far higher limits."""
        return "letsencrypt.org" in self._meta.get("caaIdentities", ()) and "staging" not in self._settings.directory

    def renewal_time(self, certificate: Certificate) -> float | None:
        """A moment in the CA's window. The fingerprint picks it, so every run and every report gets the same."""
        with contextlib.suppress(Refused, KeyError, ValueError):  # a CA has no advice on another's certificate
            url = f"{self._directory['renewalInfo'].rstrip('/')}/{_identifier(certificate)}"
            window = self._link.get(url)["suggestedWindow"]
            start, end = _seconds(window["start"]), _seconds(window["end"])
            return start + (end - start) * int(certificate.fingerprint[:8], 16) / 16**8
        return None

    def log_in(self, may_register: bool = True) -> None:
        settings = self._settings
        wish: Record = {"termsOfServiceAgreed": True, **({"contact": settings.contact} if settings.contact else {})}
        if settings.eab_kid and settings.eab_key:
            directory = messages.Directory({"newAccount": self._directory["newAccount"]})
            binding = self._link.key.public_key(), settings.eab_kid, settings.eab_key, directory
            wish["externalAccountBinding"] = messages.ExternalAccountBinding.from_data(*binding)
        answer = self._link.post(self._directory["newAccount"], wish if may_register else {"onlyReturnExisting": True})
        self._link.use_account(answer.headers["Location"])

    def new_order(self, names: Sequence[str], replaced: Certificate | None) -> str:
        """Returns its URL, which may be that of an open order for the same names."""
        kinds = ({"type": "ip" if issue.is_address(each) else "dns", "value": each} for each in names)
        wish: Record = {"identifiers": list(kinds), **self._profile()}
        if replaced and "renewalInfo" in self._directory and set(replaced.names) & set(names):
            try:
                return self._placed({**wish, "replaces": _identifier(replaced)})
            except (Refused, ValueError) as error:  # it is another CA's or account's, or has been replaced already
                if isinstance(error, Refused) and error.status in (429, 503):
                    raise
        return self._placed(wish)

    def order_at(self, url: str) -> Record | None:
        """None if it has failed, or the CA has forgotten it."""
        with _unless_gone():
            order: Record = self._link.post(url).json()
            return None if order["status"] == "invalid" else order
        return None

    def issued_for(self, order: Record) -> str:
        """Empty if the CA no longer hands it out, as after a revocation."""
        with _unless_gone():
            return self._link.post(order["certificate"]).text
        return ""

    def challenges(self, order: Record) -> list[Record]:
        """What has to be in place before `complete`."""
        found = []
        for name, offered in self._open_challenges(order):
            challenge = challenges.Challenge.from_json(offered)
            text = challenge.validation(self._link.key)  # type: ignore[attr-defined]
            if self._settings.challenge == DNS:
                found.append({"domain": name, "name": f"_acme-challenge.{name}", "value": text})
            else:
                found.append({"name": name, "token": offered["token"], "text": text})
        return found

    def complete(self, url: str, request: str) -> str:
        """Returns the chain, from wherever the order has got to. It may be for the key of one who was first."""
        self._link.start_clock()
        order = self._read(url)
        for _name, challenge in self._open_challenges(order):
            if challenge["status"] == "pending":
                self._link.post(challenge["url"], {})
        order = self._after(url, order, "pending")
        if order["status"] == "ready":
            self._finalize(order, request)
        order = self._after(url, order, "ready", "processing")
        if order["status"] != "valid":
            own = [reason_in(order["error"])] if order.get("error") else [LOST]
            raise Refused(" ".join(self._errors(order) or own))
        return self._link.post(order["certificate"]).text

    def revoke(self, certificate: Certificate) -> None:
        wish: Record = {"certificate": _base64url(certificate.encoded), "reason": KEY_COMPROMISE}
        try:
            self._link.post(self._directory["revokeCert"], wish)
        except Refused as refusal:
            if refusal.kind != "alreadyRevoked":
                raise

    def _profile(self) -> Record:
        chosen, offered = self._settings.profile, sorted(self._meta.get("profiles") or ())
        if chosen and chosen not in offered:
            raise Refused(
                f"zlinux_acme_profile is {chosen!r}, and the CA offers {', '.join(offered) or 'no profiles'}."
            )
        return {"profile": chosen} if chosen else {}

    def _placed(self, wish: Record) -> str:
        try:
            return self._link.post(self._directory["newOrder"], wish).headers["Location"]
        except Refused as refusal:
            has_address = any(each["type"] == "ip" for each in wish["identifiers"])
            if not (refusal.kind == "rejectedIdentifier" and has_address and self._meta.get("profiles")):
                raise
            hint = f"An address may need another zlinux_acme_profile: {', '.join(sorted(self._meta['profiles']))}."
            raise Refused(f"{refusal} {hint}", refusal.kind, refusal.status) from None

    def _read(self, url: str) -> Record:
        with _unless_gone():
            return dict(self._link.post(url).json())
        raise Refused(LOST)

    def _after(self, url: str, order: Record, *waiting: str) -> Record:
        """The order, once its status is none of `waiting`."""
        while order["status"] in waiting:
            order = self._read(url)
            # step-ca leaves a failed challenge pending, and does not try it again by itself.
            if order["status"] == "pending" and (errors := self._errors(order, of_status="pending")):
                raise Refused(" ".join(errors))
            if order["status"] in waiting and not self._link.pause():
                late = f"The CA did not decide within {self._settings.seconds} seconds."
                raise Refused(" ".join([*self._errors(order), late, "Run again, or raise zlinux_acme_seconds."]))
        return order

    def _finalize(self, order: Record, request: str) -> None:
        try:
            self._link.post(order["finalize"], {"csr": _base64url(der.from_pem("CERTIFICATE REQUEST", request)[0])})
        except Refused as refusal:
            if refusal.kind != "orderNotReady":  # another controller with this account was first
                raise

    def _authorizations(self, order: Record) -> list[Record]:
        found = []
        for url in order["authorizations"] if order["status"] in ("pending", "invalid") else []:
            with _unless_gone():
                found.append(self._link.post(url).json())
        return found

    def _errors(self, order: Record, of_status: str | None = None) -> list[str]:
        return [
            f"{each['identifier']['value']}: {reason_in(challenge['error'])}"
            for each in self._authorizations(order)
            for challenge in each["challenges"]
            if each["status"] != "valid" and challenge.get("error") and challenge["type"] == self._settings.challenge
            if of_status in (None, challenge["status"])
        ]

    def _open_challenges(self, order: Record) -> Iterator[tuple[str, Record]]:
        for each in self._authorizations(order) if order["status"] == "pending" else ():
            name, offered = each["identifier"]["value"], {it["type"]: it for it in each["challenges"]}
            if each["status"] != "pending":
                continue
            if self._settings.challenge not in offered:
                raise Refused(
                    f"For {name} the CA offers only {', '.join(sorted(offered))}. Check zlinux_acme_challenge."
                )
            yield name, offered[self._settings.challenge]


@contextlib.contextmanager
def _unless_gone() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if refusal.status != 404 and refusal.kind not in ("malformed", "unauthorized"):
            raise


def _identifier(certificate: Certificate) -> str:
    """Its issuer's key id and its serial number."""
    extensions = x509.load_der_x509_certificate(certificate.encoded).extensions
    key_ids = (each.value.key_identifier for each in extensions if isinstance(each.value, x509.AuthorityKeyIdentifier))
    key_id = next(filter(None, key_ids), None)
    if not key_id:
        raise ValueError("It does not name its issuer's key.")
    return f"{_base64url(key_id)}.{_base64url(certificate.serial.body)}"


def _base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _seconds(moment: str) -> float:
    """Python 3.10 reads neither `Z` nor nanoseconds."""
    return datetime.datetime.fromisoformat(re.sub(r"\.\d+", "", moment).replace("Z", "+00:00")).timestamp()
