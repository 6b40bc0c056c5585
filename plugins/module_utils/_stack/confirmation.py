# SPDX-License-Identifier: GPL-3.0-or-later
"""The end of a renewal: every endpoint serves the new serial number, and only then may the old key go."""

from typing import Dict, List, Optional

from .._base import effects
from .._base.errors import HostError
from .._base.shapes import Record
from .._base.x509 import certificates
from .._engine import control, health
from .._keys.certificates import declarations, installed, keyring
from .._keys.pkcs11 import backup
from .._ledger import awaited
from .._ledger.changes import Change
from .._proof import clean_client
from . import renewal_notes

ENDPOINT_OPTIONS = {
    "name": {"type": "str", "required": True},
    "certificate": {"type": "str", "required": True},
    "host": {"type": "str", "default": "localhost"},
    "port": {"type": "int", "required": True},
    "server_name": {"type": "str"},
    **clean_client.PREAMBLE_OPTION,
}
OPTIONS: Record = {
    **declarations.OPTIONS,
    "endpoints": {"type": "list", "elements": "dict", "default": [], "options": ENDPOINT_OPTIONS},
    "destroy_old_key": {"type": "bool", "default": False},
}


def converge(change: Change, options: Record) -> Record:
    served: Dict[str, Record] = {}
    backup.recover(change)
    keyring.recover(change, options["certificates"])
    for declared in options["certificates"]:
        name = declared["name"]
        note = renewal_notes.load(name)
        if note and note["new"] == certificates.to_pem(installed.chain(name)):
            others = [each for each in options["endpoints"] if each["certificate"] == name]
            with declarations.naming(declared):
                served[name] = _confirm(change, declared, note, others, options["destroy_old_key"])
    return {"served": served}


def _confirm(change: Change, declared: Record, note: Record, others: List[Record], destroy_old_key: bool) -> Record:
    old, new = certificates.from_pem(note["old"])[0], certificates.from_pem(note["new"])[0]
    serial, endpoints = new.describe()["serial"], {each["name"]: each for each in others}
    stopped = []
    for entry in renewal_notes.users(note):
        ours = [each for each in entry["endpoints"] if each["fingerprint"] in (old.fingerprint, new.fingerprint)]
        endpoints.update({each["name"]: dict(each) for each in ours})
        stopped += [] if control.find(entry["unit"]).status().active else [each["name"] for each in ours]
    served = {name: None if name in stopped else _serial(endpoint) for name, endpoint in endpoints.items()}
    unused = [name for name in served if served[name] not in (serial, old.describe()["serial"])]
    served = {name: each for name, each in served.items() if not (name in unused and awaited.line_of(name))}
    behind = [name for name in served if served[name] != serial]
    for name in behind:
        if name not in stopped and endpoints[name].get("fingerprint") == new.fingerprint:
            raise HostError(f"{name} serves the serial {served[name] or 'of no certificate'}, and not {serial}.")
    if behind:
        change.report_pending(
            declared["name"], "confirm the renewal", f"{', '.join(behind)} to serve the serial {serial}"
        )
        return served

    if destroy_old_key and old.public_key != new.public_key:
        with keyring.opened(change, declared, keyring.retired_ending(old.public_key)) as key:
            if not served:
                change.warnings.append(f"The {key} was not destroyed, since no endpoint was seen serving the new key.")
            elif change.begin(f"destroy the {key}", effects.KEYS, effects.LASTING):
                key.destroy()
    if change.begin(
        f"confirm that {', '.join(served) or 'the host'} {'serves' if served else 'has'} the serial {serial}"
    ):
        renewal_notes.remove(declared["name"])
    return served


def _serial(endpoint: Record) -> Optional[str]:
    answer = clean_client.for_health(endpoint, health.HANDSHAKE_SECONDS).handshake()
    return None if "error" in answer else certificates.parse(bytes.fromhex(answer["certificate"])).describe()["serial"]
