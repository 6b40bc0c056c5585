# SPDX-License-Identifier: GPL-3.0-or-later
"""A certificate's key in use, the spare keys beside it, and changing over from one to another.

Services know a key by its label or path, so the key in use always has that one. A spare has it with an ending:
`~next` while it waits for its certificate, and `~` with the start of its fingerprint once it is retired.

A reload leaves old workers beside new ones, and each looks its key up again after a fork. So for that time the private
halves of both keys have the label, and their ids tell them apart.
"""

import contextlib
from typing import Iterator, List, NamedTuple, Optional, Sequence, Tuple, Union

from ..._base.cache import cached_reads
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
INTENTS, INTENT_OF_1_0 = "certificate-changes", records.path("certificate-change.json")


@contextlib.contextmanager
def opened(change: Change, declared: Record, ending: str = IN_USE) -> Iterator[Key]:
    reference = declared["token"]
    if reference is None:
        yield FileKey(change, installed.paths(declared["name"]).key + ending)
        return
    token = discovery.locate_or_predict(reference, change.check_mode)
    with contextlib.ExitStack() as cleanup:
        pin, label = pins.as_bytes(reference, "user_pin"), installed.label_of(declared) + ending
        yield TokenKey(change, token, pin, label, cleanup, bool(declared.get("key_transport")))


def retired_ending(key: PublicKey) -> str:
    return "~" + key.fingerprint[:12]


def retire_next(change: Change, declared: Record, waiting: PublicKey) -> None:
    """Makes room for another next key."""
    ending = retired_ending(waiting)
    with opened(change, declared) as key:
        key.relabel_spare(NEXT, ending)


def ending_of(change: Change, declared: Record, wanted: Sequence[PublicKey]) -> Optional[str]:
    """Where the host has one of these keys. It makes no login."""
    with opened(change, declared) as in_use:
        endings = [IN_USE, *in_use.spares()]
    for ending in endings:
        with opened(change, declared, ending) as key:
            if key.public_key in wanted:
                return ending
    return None


class Uris(NamedTuple):
    plain: str  # by the label alone
    exact: str  # of one key, once it has the label
    others: List[str]  # the same for each of the certificate's other keys
    can_overlap: bool  # the key in use has an id


def uris(change: Change, declared: Record, wanted: PublicKey) -> Optional[Uris]:
    """None for a key file, and for a key that is not there."""
    ending = ending_of(change, declared, [wanted]) if declared["token"] else None
    label, exact = installed.label_of(declared), {}
    with opened(change, declared) as in_use:
        if ending is None or not isinstance(in_use, TokenKey):
            return None
        for each in [IN_USE, *in_use.spares()]:
            with opened(change, declared, each) as key:
                exact.update({each: key.uri(label)} if isinstance(key, TokenKey) else {})
        own = exact.pop(ending)
        return Uris(in_use.location, own, list(exact.values()), bool(in_use.key_id))


@cached_reads()
def offer(change: Change, declared: Record, chain: Sequence[Certificate], aside: Optional[str] = None) -> None:
    """Lets services load a certificate's key, while those that run keep theirs. `finish` has to follow."""
    earlier = records.load(_intent_path(declared["name"]))
    if earlier and not earlier.get("offered"):
        _carry_out(change, declared, earlier)
    spare = ending_of(change, declared, [chain[0].public_key])
    with opened(change, declared) as key:
        if spare is None or key.public_key is None:
            raise HostError(f"The {key}, or the key of its new certificate, is not on the host.")
        withdrawn = earlier["spare"] if earlier and earlier.get("offered") and earlier["spare"] != spare else None
        intent: Record = {"name": declared["name"], "spare": spare, "pem": certificates.to_pem(chain)}
        intent.update(aside=aside or retired_ending(key.public_key), withdrawn=withdrawn)
        if isinstance(key, TokenKey) and (spare or withdrawn):
            records.save(_intent_path(declared["name"]), {**intent, "offered": True})
            if spare:
                key.label_spare(spare, as_this=True)
            return
    _carry_out(change, declared, intent)


def finish(change: Change, declarations: Sequence[Record]) -> None:
    """Once no worker accepts connections with an earlier key: in the token and on disk, the offered one is in use."""
    for declared, intent in _unfinished(declarations):
        _carry_out(change, declared, intent)


def recover(change: Change, declarations: Sequence[Record]) -> None:
    """Halfway through, no key has the label, and a run that did not know why would generate one."""
    for declared, intent in _unfinished(declarations):
        if change.begin(f"finish the interrupted change to the certificate {intent['name']!r}"):
            _carry_out(change, declared, intent)


def _unfinished(declarations: Sequence[Record]) -> List[Tuple[Record, Record]]:
    intents = [*filter(None, [records.load(INTENT_OF_1_0)]), *records.load_all(INTENTS)]
    return [(each, intent) for intent in intents for each in declarations if each["name"] == intent["name"]]


def _carry_out(change: Change, declared: Record, intent: Record) -> None:
    chain, location = certificates.from_pem(intent["pem"]), _intent_path(declared["name"])
    records.save(location, {**intent, "offered": False})
    if (records.load(INTENT_OF_1_0) or {}).get("name") == declared["name"]:
        disk.remove(INTENT_OF_1_0)
    with opened(change, declared) as key:
        if intent.get("withdrawn") and isinstance(key, TokenKey):
            key.label_spare(intent["withdrawn"], as_this=False)
        if intent["spare"] != IN_USE:
            key.give_way(intent["spare"], intent["aside"])
    with opened(change, declared) as key:
        if key.public_key != chain[0].public_key:
            raise HostError(f"A new process does not find the right {key}. Is its disk full?")
        if not key.holds(chain):
            key.store(chain)
    disk.update(installed.paths(declared["name"]).certificate, disk.FileState(intent["pem"].encode(), mode=0o644))
    disk.remove(location)


def _intent_path(name: str) -> str:
    return records.path(INTENTS, name + ".json")
