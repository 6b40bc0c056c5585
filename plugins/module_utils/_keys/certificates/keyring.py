# SPDX-License-Identifier: GPL-3.0-or-later
"""A certificate's key in use, the spare keys beside it, and changing over from one to another.

Services know a key by its label or path, so the key in use always has that one. A spare has it with an ending:
`~next` while it waits for its certificate, and `~` with the start of its fingerprint once it is retired.
"""

import contextlib
from typing import Iterator, List, Optional, Sequence, Union

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.x509 import certificates
from ..._base.x509.certificates import Certificate
from ..._base.x509.keys import PublicKey
from ..._ledger import records
from ..._ledger.changes import Change
from ..._system import disk
from ..pkcs11 import discovery, pins
from . import installed
from .file_key import FileKey
from .token_key import TokenKey

Key = Union[TokenKey, FileKey]

IN_USE, NEXT = "", "~next"


@contextlib.contextmanager
def opened(change: Change, declared: Record, ending: str = IN_USE) -> Iterator[Key]:
    reference = declared["token"]
    if reference is None:
        yield FileKey(change, installed.paths(declared["name"]).key + ending)
        return
    token = discovery.locate_or_predict(reference, change.check_mode)
    with contextlib.ExitStack() as cleanup:
        yield TokenKey(
            change, token, pins.as_bytes(reference, "user_pin"), installed.label_of(declared) + ending, cleanup
        )


def retired_ending(key: PublicKey) -> str:
    return "~" + key.fingerprint[:12]


def ending_of(change: Change, declared: Record, wanted: Sequence[PublicKey]) -> Optional[str]:
    """Where the host has one of these keys. It makes no login."""
    with opened(change, declared) as in_use:
        endings = [IN_USE, *in_use.spares()]
    for ending in endings:
        with opened(change, declared, ending) as key:
            if key.public_key in wanted:
                return ending
    return None


def install(change: Change, declared: Record, chain: Sequence[Certificate], aside: Optional[str] = None) -> None:
    """Puts a certificate and its key in use, in the token and on disk together. Their services must be stopped."""
    spare = ending_of(change, declared, [chain[0].public_key])
    with opened(change, declared) as key:
        if spare is None or key.public_key is None:
            raise HostError(f"The {key}, or the key of the certificate that is to follow it, is not on the host.")
        aside = aside or retired_ending(key.public_key)
    intent = {"name": declared["name"], "spare": spare, "aside": aside, "pem": certificates.to_pem(chain)}
    records.save(_intent_path(), intent)
    _carry_out(change, declared, intent)


def recover(change: Change, declarations: List[Record]) -> None:
    """Halfway through, no key has the label, and a run that did not know why would generate one."""
    intent = records.load(_intent_path())
    for declared in (each for each in declarations if intent and each["name"] == intent["name"]):
        if intent and change.begin(f"finish the interrupted change to the certificate {intent['name']!r}"):
            _carry_out(change, declared, intent)


def _carry_out(change: Change, declared: Record, intent: Record) -> None:
    chain = certificates.from_pem(intent["pem"])
    if intent["spare"] != IN_USE:
        with opened(change, declared) as key:
            key.give_way(intent["spare"], intent["aside"])
    with opened(change, declared) as key:
        if key.public_key != chain[0].public_key:
            raise HostError(f"A new process does not find the right {key}. Is its disk full?")
        if not key.holds(chain):
            key.store(chain)
    path = installed.paths(declared["name"]).certificate
    wanted = disk.FileState(intent["pem"].encode(), mode=0o644)
    disk.update(path, wanted)
    disk.remove(_intent_path())


def _intent_path() -> str:
    return records.path("certificate-change.json")
