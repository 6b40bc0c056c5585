# SPDX-License-Identifier: GPL-3.0-or-later
"""An ACME CA, through certbot's library. That is optional, so `require_library` comes first."""

import contextlib
import datetime
import random
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509.certificates import Certificate, to_pem
from .._errors import InputError
from .._inventory.issuers import DNS, Acme

try:
    import josepy
    import requests
    from acme import client, errors, messages

    # It came with version 4.1.
    MISSING = "" if hasattr(client.ClientV2, "renewal_time") else "is too old"
except ImportError:
    MISSING = "is not installed"

# The library itself tries twice, and a busy CA can reject more nonces in a row.
NONCE_TRIES, ANSWER_SECONDS = 15, 30


class Refused(Exception):
    """With the CA's own reason, or why it could not be asked."""


def require_library() -> None:
    if MISSING:
        raise InputError(
            f"`issuer: acme` needs certbot's Python library on the controller, which {MISSING}. "
            "Run `pip install 'acme>=4.1'` for the Python that runs Ansible."
        )


@contextlib.contextmanager
def opened(settings: Acme, account_pem: str | None = None) -> Iterator["Authority"]:
    with tempfile.NamedTemporaryFile("w", suffix=".pem") as trusted:
        trusted.write(settings.ca_pem or "")
        trusted.flush()
        try:
            yield Authority(settings, account_pem, trusted.name if settings.ca_pem else True)
        except errors.ValidationError as error:
            found = [(each.body, it) for each in error.failed_authzrs for it in each.body.challenges if it.error]
            raise Refused(" ".join(f"{body.identifier.value}: {_reason(it.error)}" for body, it in found)) from None
        except errors.IssuanceError as error:
            raise Refused(_reason(error.error)) from None
        except messages.Error as error:
            raise Refused(_reason(error)) from None
        except errors.TimeoutError:
            raise Refused(
                f"The CA did not decide within {settings.seconds} seconds. Run again, or raise zlinux_acme_seconds."
            ) from None
        except requests.exceptions.SSLError as error:
            raise Refused(f"{settings.directory} is not trusted. Name its CA in zlinux_acme_ca_file. {error}") from None
        except (errors.Error, josepy.Error, requests.RequestException, ValueError, KeyError) as error:
            raise Refused(f"{settings.directory} did not answer as an ACME CA does: {error!r}") from None


class Authority:
    def __init__(self, settings: Acme, account_pem: str | None, verify: Any) -> None:
        self._settings = settings
        self._key: Any = josepy.JWK.load(account_pem.encode()) if account_pem else None
        bits = self._key.key.key_size if isinstance(self._key, josepy.JWKEC) else None
        algorithm = {256: josepy.ES256, 384: josepy.ES384, 521: josepy.ES512}.get(bits or 0, josepy.RS256)
        self._network = client.ClientNetwork(self._key, None, algorithm, verify, "zlinux.crypto", ANSWER_SECONDS)
        self._post_twice = self._network.post
        self._network.post = self._post  # type: ignore[method-assign]
        self._on_new_order: Callable[[str], None] = lambda _url: None
        self._directory = client.ClientV2.get_directory(settings.directory, self._network)
        self._client = client.ClientV2(self._directory, self._network)

    def _post(self, url: str, *arguments: Any, **options: Any) -> "requests.Response":
        for tries_left in reversed(range(NONCE_TRIES)):
            try:
                response = self._post_twice(url, *arguments, **options)
                break
            except messages.Error as error:
                if error.code != "badNonce" or not tries_left:
                    raise
        if url == self._directory["newOrder"]:
            self._on_new_order(response.headers["Location"])
        return response

    def renewal_time(self, certificate: Certificate) -> float | None:
        """The library draws it from the CA's window. Seeded, every run and every report gets the same."""
        state = random.getstate()
        random.seed(certificate.fingerprint)
        try:
            moment = self._client.renewal_time(to_pem([certificate]).encode())[0]
        except Exception:  # it is only advice, which a CA does not have for another's certificate
            return None
        finally:
            random.setstate(state)
        return moment.timestamp() if moment else None

    def log_in(self) -> None:
        """Makes the account if the key has none."""
        settings, binding = self._settings, None
        if settings.eab_kid and settings.eab_key:
            public = self._key.public_key()
            binding = messages.ExternalAccountBinding.from_data(
                public, settings.eab_kid, settings.eab_key, self._directory
            )
        contact: Record = {"contact": tuple(settings.contact)} if settings.contact else {}
        wish = messages.NewRegistration.from_data(
            external_account_binding=binding, terms_of_service_agreed=True, **contact
        )
        try:
            self._client.new_account(wish)
        except errors.ConflictError as exists:
            self._network.account = messages.RegistrationResource(body=wish, uri=exists.location)

    def new_order(self, request: str, remember: Callable[[str], None]) -> "messages.OrderResource":
        """`remember` gets its URL before anything else is asked."""
        self._on_new_order = remember
        return self._client.new_order(request.encode())

    def order_at(self, url: str, request: str) -> "messages.OrderResource | None":
        """None if it has failed, or the CA has forgotten it."""
        found = self._if_there(url)
        body = messages.Order.from_json(found.json()) if found else None
        if body is None or body.status == messages.STATUS_INVALID:
            return None
        authorizations = [
            messages.AuthorizationResource(body=messages.Authorization.from_json(self._get(each).json()), uri=each)
            for each in (body.authorizations if body.status == messages.STATUS_PENDING else [])
        ]
        return messages.OrderResource(body=body, uri=url, authorizations=authorizations, csr_pem=request.encode())

    def issued_for(self, order: "messages.OrderResource") -> str:
        """Empty if the CA no longer hands it out, as after a revocation."""
        found = self._if_there(str(order.body.certificate))
        return found.text if found else ""

    def challenges(self, order: "messages.OrderResource") -> list[Record]:
        """What has to be in place before `complete`."""
        found = []
        for name, challenge in self._open_challenges(order):
            text = challenge.chall.validation(self._key)
            if self._settings.challenge == DNS:
                found.append({"domain": name, "name": challenge.chall.validation_domain_name(name), "value": text})
            else:
                found.append({"name": name, "token": challenge.chall.encode("token"), "text": text})
        return found

    def complete(self, order: "messages.OrderResource") -> str:
        """Returns the chain. It goes on from wherever an earlier run got to."""
        deadline = datetime.datetime.now() + datetime.timedelta(seconds=self._settings.seconds)
        for _name, challenge in self._open_challenges(order):
            if challenge.status == messages.STATUS_PENDING:
                self._client.answer_challenge(challenge, challenge.chall.response(self._key))
        if order.body.status == messages.STATUS_PENDING:
            order = self._client.poll_authorizations(order, deadline)
        return str(self._client.poll_finalization(order, deadline).fullchain_pem)

    def _open_challenges(self, order: "messages.OrderResource") -> Iterator[tuple[str, Any]]:
        for each in (it.body for it in order.authorizations if it.body.status == messages.STATUS_PENDING):
            offered = {it.chall.to_partial_json()["type"]: it for it in each.challenges}
            if self._settings.challenge not in offered:
                raise Refused(
                    f"For {each.identifier.value} the CA offers only {', '.join(sorted(offered))}. "
                    "Check zlinux_acme_challenge."
                )
            yield each.identifier.value, offered[self._settings.challenge]

    def _get(self, url: str) -> "requests.Response":
        return self._post(url, None, new_nonce_url=self._directory["newNonce"])

    def _if_there(self, url: str) -> "requests.Response | None":
        try:
            return self._get(url)
        except messages.Error as error:
            if error.code not in ("malformed", "unauthorized"):
                raise
        except errors.ClientError as error:
            if getattr(error.args[0], "status_code", None) != 404:
                raise
        return None


def _reason(error: Any) -> str:
    details = [error.detail or error.description, *(each.detail for each in error.subproblems or ())]
    return f"{' '.join(filter(None, details)).rstrip('.')} ({error.code or error.typ})."
