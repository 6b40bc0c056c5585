# SPDX-License-Identifier: GPL-3.0-or-later
"""Signed requests to an ACME CA, through certbot's library. That is optional, so `require_library` comes first."""

import contextlib
import email.utils
import itertools
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib import metadata
from typing import Any

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509.certificates import timestamp
from .._errors import InputError
from .._inventory.issuers import Acme

OLDEST, FIRST_UNTESTED = (4, 1), (6, 0)
REQUIREMENT = "acme>=4.1,<6"
# The library itself tries twice, and a busy CA can reject more nonces in a row.
NONCE_TRIES, ANSWER_SECONDS = 15, 30

try:
    import josepy
    import requests
    from acme import client, errors, messages

    VERSION = tuple(map(int, metadata.version("acme").split(".")[:2]))
    MISSING = "" if OLDEST <= VERSION < FIRST_UNTESTED else f"has the version {metadata.version('acme')}"

    class Payload(josepy.JSONDeSerializable):
        """The library's own messages lack some fields, such as an order's `replaces`."""

        def __init__(self, fields: Record) -> None:
            self._fields = fields

        def to_partial_json(self) -> Record:
            return self._fields

        @classmethod
        def from_json(cls, jobj: Any) -> "Payload":
            return cls(jobj)

except ImportError:
    MISSING = "is not installed"


class Refused(Exception):
    """With the CA's own reason, or why it could not be asked. `kind` is the last word of the CA's type of error."""

    def __init__(self, reason: str, kind: str = "", status: int = 0) -> None:
        super().__init__(reason)
        self.kind, self.status = kind, status


def require_library() -> None:
    if MISSING:
        raise InputError(
            f"`issuer: acme` needs certbot's Python library on the controller, which {MISSING}. "
            f"Run `pip install '{REQUIREMENT}'` for the Python that runs Ansible."
        )


def reason_in(problem: Record) -> str:
    error = messages.Error.from_json(problem)
    details = [error.detail or error.description, *(each.detail for each in error.subproblems or ())]
    return f"{' '.join(filter(None, details)).rstrip('.')} ({error.code or error.typ})."


@contextlib.contextmanager
def opened(settings: Acme, account_pem: str | None) -> Iterator["Connection"]:
    with tempfile.NamedTemporaryFile("w", suffix=".pem") as trusted:
        trusted.write(settings.ca_pem or "")
        trusted.flush()
        try:
            yield Connection(settings, account_pem, trusted.name if settings.ca_pem else True)
        except requests.exceptions.SSLError as error:
            raise Refused(f"{settings.directory} is not trusted. Name its CA in zlinux_acme_ca_file. {error}") from None
        except (errors.Error, josepy.Error, requests.RequestException, ValueError, KeyError, TypeError) as error:
            raise Refused(f"{settings.directory} did not answer as an ACME CA does: {error!r}") from None


class Connection:
    def __init__(self, settings: Acme, account_pem: str | None, verify: Any) -> None:
        self.key: Any = josepy.JWK.load(account_pem.encode()) if account_pem else None
        bits = self.key.key.key_size if isinstance(self.key, josepy.JWKEC) else None
        algorithm = {256: josepy.ES256, 384: josepy.ES384, 521: josepy.ES512}.get(bits or 0, josepy.RS256)
        self._network = client.ClientNetwork(self.key, None, algorithm, verify, "zlinux.crypto", ANSWER_SECONDS)
        # The library's errors leave out the status and the headers.
        self._last: requests.Response = requests.Response()
        self._network.session.hooks["response"].append(self._remember)
        self._seconds = settings.seconds
        self.start_clock()
        self.directory: Record = self.get(settings.directory)

    def start_clock(self) -> None:
        self._deadline = time.time() + self._seconds

    def use_account(self, url: str) -> None:
        self._network.account = messages.RegistrationResource(body=messages.Registration(), uri=url)

    def get(self, url: str) -> Record:
        return dict(self._sent(lambda: self._network.get(url)).json())

    def post(self, url: str, fields: Record | None = None) -> "requests.Response":
        """Without `fields` it only reads."""
        payload: Any = None if fields is None else Payload(fields)
        return self._sent(lambda: self._network.post(url, payload, new_nonce_url=self.directory["newNonce"]))

    def pause(self, seconds: float = 1) -> bool:
        """As long as the CA's last answer says, but not past the time limit. False once that has been reached."""
        left = self._deadline - time.time()
        time.sleep(max(min(max(self._retry_after() or seconds, 1), left), 0))
        return left > 0

    def _sent(self, send: Callable[[], "requests.Response"]) -> "requests.Response":
        for tries in itertools.count(1):
            try:
                return send()
            except (messages.Error, errors.ClientError, errors.ConflictError):
                if self._last.ok:
                    raise
            refusal, wait = self._refusal(), self._retry_after()
            is_passing = refusal.status == 503 or (refusal.status == 429 and wait is not None)
            if refusal.kind == "badNonce" and tries < NONCE_TRIES:
                continue
            if not (is_passing and time.time() + (wait or 0) <= self._deadline and self.pause(tries)):
                break
        raise refusal

    def _refusal(self) -> Refused:
        answer, wait = self._last, self._retry_after()
        later = f" It asks to wait until {timestamp(time.time() + wait)}." if wait else ""
        with contextlib.suppress(ValueError, KeyError, TypeError, josepy.Error):
            problem = answer.json()
            return Refused(reason_in(problem) + later, str(problem["type"]).rpartition(":")[2], answer.status_code)
        return Refused(f"{answer.url} answered with status {answer.status_code}.{later}", status=answer.status_code)

    def _retry_after(self) -> float | None:
        """The header has seconds or a date."""
        text = self._last.headers.get("Retry-After", "").strip()
        with contextlib.suppress(ValueError):
            return (
                int(text)
                if text.isdigit()
                else max(email.utils.parsedate_to_datetime(text).timestamp() - time.time(), 0)
            )
        return None

    def _remember(self, response: "requests.Response", **_options: Any) -> None:
        self._last = response
