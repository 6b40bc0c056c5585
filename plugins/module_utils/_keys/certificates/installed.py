# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a named certificate lives on the host, and what is there. Reading it needs no login."""

import os
import re
from typing import Any, Dict, List, NamedTuple

from ..._base.cache import cached_reads
from ..._base.errors import HostError, NotSetUp
from ..._base.shapes import Record
from ..._base.x509 import certificates
from ..._base.x509.certificates import Certificate
from ..._ledger import records
from ..._system import disk
from ..pkcs11 import discovery, key_records, key_uris, objects
from . import file_key, history, token_key

FOLDER = "/etc/zlinux-crypto/certificates"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")

REFERENCE_OPTIONS: Dict[str, Any] = {
    "name": {"type": "str", "required": True},
    "label": {"type": "str"},
    "token": {"type": "dict", "no_log": False, "options": discovery.REFERENCE_OPTIONS},
}
OPTIONS = {"certificates": {"type": "list", "elements": "dict", "default": [], "options": REFERENCE_OPTIONS}}


class Paths(NamedTuple):
    certificate: str
    request: str
    key: str


def paths(name: str) -> Paths:
    if not NAME.fullmatch(name):
        raise HostError(f"The certificate name {name!r} may hold letters, digits, '_', '.' and '-' only.")
    return Paths(*(os.path.join(FOLDER, name + ending) for ending in (".crt", ".csr", ".key")))


def label_of(declared: Record) -> str:
    return str(declared.get("label") or declared["name"])


def chain(name: str) -> List[Certificate]:
    path = paths(name).certificate
    try:
        return certificates.from_pem(disk.read_text(path) or "")
    except HostError as error:
        raise HostError(f"{path}: {error} Move it away and run again.") from None


def readable_chain(declared: Record) -> List[Certificate]:
    """Empty if the file is damaged and can be written again, from the token or from what is declared."""
    if not any(declared.get(each) for each in ("token", "certificate_pem", "certificate_files")):
        return chain(declared["name"])
    text = disk.read_text(paths(declared["name"]).certificate) or ""
    try:
        found = certificates.from_pem(text)
    except HostError:
        return []
    return found if len(found) == text.count("-----BEGIN") else []


def renewal_path(name: str) -> str:
    """Of the record of a renewal that is under way."""
    return records.path("renewals", name + ".json")


def awaits_reply(name: str) -> bool:
    return os.path.exists(paths(name).request) or bool((records.load(renewal_path(name)) or {}).get("request"))


def describe(declared: Record) -> Record:
    """`state` is absent, requested (a CA has yet to answer), installed, or mismatched (with the key)."""
    places = paths(declared["name"])
    if declared.get("token"):
        label = label_of(declared)
        try:
            token = discovery.locate_ready(declared["token"])
        except NotSetUp:
            token = discovery.predict(declared["token"])
        visible, record = token_key.look(token, label), key_records.load(token).get(label, {})
        public_key, location = visible.known_key, token.key_uri(label)
        known = public_key is not None and record.get("fingerprint") == public_key.fingerprint
        protection = {name: record[name] for name in objects.PROTECTION} if known else None
        key = {"token": token.describe(), "location": location, "protection": protection}
        spares = key_records.spare_fingerprints(token, label)
        key["decrypts"] = record.get("decrypts") if known else None
        key["exact_location"] = key_uris.exact(location, visible.key_id if record.get("named_by_id") else None)
    else:
        public_key, spares = file_key.read_public_key(places.key), file_key.spare_fingerprints(places.key)
        key = {"token": None, "location": places.key, "exact_location": places.key, "protection": None}
    installed, request = readable_chain(declared), disk.read_text(places.request)
    if installed:
        state = "installed" if installed[0].public_key == public_key else "mismatched"
    else:
        state = "requested" if request else "absent"
    return {
        "state": state,
        "key": {**key, "spec": public_key and public_key.spec, "fingerprint": public_key and public_key.fingerprint},
        "path": places.certificate,
        "certificate": installed[0].describe() if installed else None,
        "pem": certificates.to_pem(installed) or None,
        "request": request,
        "spare_keys": spares,
        "history": history.load(declared["name"])._asdict(),
    }


def query(options: Record) -> Record:
    return {"certificates": describe_all(options["certificates"])}


@cached_reads(inherit=True)
def describe_all(declarations: List[Record]) -> Dict[str, Record]:
    return {declared["name"]: describe(declared) for declared in declarations}
