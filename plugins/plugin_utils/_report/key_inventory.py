# SPDX-License-Identifier: GPL-3.0-or-later
"""One host's keys and certificates: what it holds, what it serves and what is declared, put together.

A fact is observed, unless its entry lists it under `declared`. Null is unknown.
"""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...module_utils._base import master_keys, token_types
from ...module_utils._base.facts import Facts, HeldKey
from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import algorithms, certificates
from ...module_utils._keys.certificates import installed
from ...module_utils._keys.certificates.keyring import NEXT
from ...module_utils._rules.host import is_declared_as

MANAGED, UNMANAGED, UNDECLARED, LEFT = "managed", "unmanaged", "no longer declared", "left after import"
# Of what is only declared, by whether every place could be read.
MISSING, UNCHECKED = "not found", "not checked"
NOTES = ("owner", "purpose")
KEY_FACTS = ("algorithm", "fingerprint", "store", "location", "origin", "protection", "private_half", "master_key")
CERTIFICATE_FACTS = (
    *("subject", "issuer", "serial", "names", "not_before", "not_after"),
    *("digest", "fingerprint", "key_fingerprint"),
)
ISSUER_LABEL = re.compile("ca-[0-9a-f]{16}")


class Declarations(NamedTuple):
    certificates: Sequence[Record]  # references, with `key`, `imported`, `owner` and `purpose`
    endpoints: Mapping[str, Record]  # `owner` and `purpose`, by name


def of(host: Mapping[str, Any]) -> Record:
    """Also of a result without one, from the little that it holds."""
    if host.get("key_inventory"):
        return dict(host["key_inventory"])
    register = _Register(None)
    for token in host.get("tokens") or []:
        device = register.add_device({**token, "id": f"{token.get('type')}-{token.get('slot')}"}, {})
        for label in token.get("keys") or []:
            register.add_key(part_of(label)[0], part_of(label)[1] or MANAGED, **_in_token(device, label))
    register.add_served(host["endpoints"], configured=False)
    return register.finished([_why_not_inventoried(host)], stores_read=False)


def build(facts: Facts, endpoints: Sequence[Mapping[str, Any]], declarations: Declarations | None) -> Record:
    """Without `declarations`, as in a discovery, nothing is called undeclared or missing."""
    register = _Register(declarations)
    if "key_inventory" in facts:
        register.add_held(facts)
        gaps = list(facts["key_inventory"]["problems"])
    else:
        gaps = [f"The host's files and tokens were not read. {facts['failed'].get('key_inventory', '')}".strip()]
    register.add_missing(UNCHECKED if gaps else MISSING)
    register.add_served(endpoints, configured=declarations is None)
    silent = [each["name"] for each in endpoints if not each["certificate"] and not each["awaiting_certificate"]]
    more = [f"No handshake succeeded, so the certificate is unknown for: {', '.join(silent)}."] if silent else []
    return register.finished([*gaps, *more], stores_read=not gaps)


def coverage(inventory: Record) -> str:
    if not inventory["gaps"]:
        return "inventoried"
    is_begun = inventory["stores_read"] or inventory["keys"] or inventory["certificates"]
    return "partly inventoried" if is_begun else "not inventoried"


def _why_not_inventoried(host: Mapping[str, Any]) -> str:
    if host.get("audit"):
        return "The host was audited from saved output, which shows no keys."
    if host["status"] == "unreachable":
        return "The host could not be reached."
    if host["endpoints"] or host.get("machine"):
        return "The result has no key inventory. Release 1.0.0 did not collect one."
    if host["status"] == "fail":
        return "The run failed before it checked the host."
    return "The run did not check the host."


def part_of(label: str) -> tuple[str, str | None]:
    """The label of the key in use, and what this one is to it."""
    base, tilde, ending = label.rpartition("~")
    if not re.fullmatch(f"{NEXT}|~[0-9a-f]{{12}}", tilde + ending):
        return label, None
    return base, "spare" if tilde + ending == NEXT else "retired"


def _in_token(device: Record, label: str) -> Record:
    kind = token_types.TYPES.get(device["type"])
    protection = kind and ("secure" if kind.secure else "clear")
    return {"store": "token", "device": device["id"], "location": label, "protection": protection}


def _in_file(path: str) -> Record:
    return {"store": "file", "location": path, "protection": "clear"}


def _declare(entry: Record, values: Mapping[str, object]) -> None:
    """Only what was not observed."""
    for fact, value in values.items():
        if value and entry[fact] is None:
            entry[fact] = value
            entry["declared"].append(fact)


def _notes(declaration: Mapping[str, Any]) -> Record:
    return {note: declaration.get(note) for note in NOTES}


class _Register:
    def __init__(self, declarations: Declarations | None) -> None:
        self._declarations = declarations
        self._declared = {each["name"]: each for each in declarations.certificates} if declarations else {}
        self._devices: dict[str, Record] = {}
        self._keys: list[Record] = []
        self._certificates: dict[str, Record] = {}
        self._found: dict[str, Record] = {}  # the key in use of each declared certificate

    def finished(self, gaps: list[str], stores_read: bool) -> Record:
        return {
            "gaps": gaps,
            "stores_read": stores_read,
            "with_declarations": self._declarations is not None,
            "devices": list(self._devices.values()),
            "keys": self._keys,
            "certificates": list(self._certificates.values()),
        }

    def add_key(self, name: str, status: str, **facts: object) -> Record:
        unknown = dict.fromkeys((*KEY_FACTS, "device", "id", *NOTES))
        key = {"name": name, "status": status, **unknown, "symmetric": False, "served_by": [], "declared": [], **facts}
        self._keys.append(key)
        return key

    def add_device(self, token: Record, facts: Facts) -> Record:
        device = {key: token.get(key) for key in ("id", "type", "label", "slot", "serial", "hidden_objects")}
        device.update(cards=None, master_key=None)
        kind = token_types.of(token.get("type"))
        if kind.secure and "master_keys" in facts:
            own = [each for each in facts["master_keys"]["tokens"] if each["slot"] == token["slot"]]
            queues = [each for each in facts["master_keys"]["queues"] if own and each["name"] in own[0]["apqns"]]
            device["cards"] = sorted({each["serial"] for each in queues if each["serial"]}) or None
            device["master_key"] = master_keys.agreed(queues, kind.master_keys[-1])
        self._devices[token["id"]] = device
        return device

    def add_held(self, facts: Facts) -> None:
        held = facts["key_inventory"]
        by_label: dict[tuple[str | None, str], Record] = {}
        for token in held["tokens"]:
            device: Any = self.add_device(token, facts)
            in_it = (
                each for each in self._declared.values() if each["token"] and is_declared_as(device, each["token"])
            )
            by_label.update({(token["id"], installed.label_of(each)): each for each in in_it})
        in_files = (each for each in self._declared.values() if not each["token"])
        by_label.update({(None, installed.paths(each["name"]).key): each for each in in_files})
        kinds = {each["key_fingerprint"]: each["key"] for each in held["certificates"].values()}
        for key in held["keys"]:
            declared = by_label.get((key["token"], part_of(key["name"])[0]))
            self._add_held_key({**key, "algorithm": key["algorithm"] or kinds.get(key["fingerprint"])}, declared)
        for chain in sorted(held["chains"], key=lambda each: bool(each["token"])):
            described = [held["certificates"][each] for each in chain["fingerprints"]]
            if not chain["token"]:
                self._add_installed(chain["name"], described)
                continue
            self._add_in_token(self._devices[chain["token"]], chain["name"], described[0])
            declared = by_label.get((chain["token"], chain["name"]))
            if declared and declared["name"] not in self._found:  # some tools hide both halves behind the login
                shown = {"algorithm": described[0]["key"], "fingerprint": described[0]["key_fingerprint"]}
                key_entry = self._found[declared["name"]] = self.add_key(declared["name"], MANAGED, **shown)
                _declare(key_entry, {**_in_token(self._devices[chain["token"]], chain["name"]), **_notes(declared)})
        for left in facts["services"].get("managed", {}).get("key_files", []) if "services" in facts else []:
            in_use = self._found.get(left["certificate"], {})
            own = {fact: left.get(fact) for fact in ("algorithm", "fingerprint")}
            _declare(self.add_key(left["certificate"], LEFT, **_in_file(left["path"]), **own), _notes(in_use))
        for kept in facts["services"].get("managed", {}).get("removed_key_files", []) if "services" in facts else []:
            own = {fact: kept[fact] for fact in ("algorithm", "fingerprint")}
            copy = self.add_key(kept["certificate"], LEFT, **_in_file(kept["copy"]), **own)
            _declare(copy, _notes(self._found.get(kept["certificate"], {})))

    def _add_held_key(self, held: HeldKey, declared: Record | None) -> None:
        base, part = part_of(held["name"]) if held["managed"] else (held["name"], None)
        name = base if held["token"] else os.path.basename(base).removesuffix(".key")
        is_left = self._declarations is not None and not declared
        status = part or (
            MANAGED if declared else UNMANAGED if not held["managed"] else UNDECLARED if is_left else MANAGED
        )
        place = _in_token(self._devices[held["token"]], held["name"]) if held["token"] else _in_file(held["name"])
        facts = {fact: dict(held)[fact] for fact in ("algorithm", "fingerprint", "id", "symmetric", "private_half")}
        origin = {True: "generated", False: "imported", None: None}[held["generated"]]
        key = self.add_key(name, status, **place, **facts, origin=origin, master_key=held["master_key"])
        if declared:
            key["name"] = declared["name"]
            _declare(key, _notes(declared))
        if declared and not part:
            self._found[declared["name"]] = key
            _declare(key, {"origin": declared["imported"] and "imported"})

    def add_missing(self, status: str) -> None:
        for name, declared in self._declared.items():
            if name not in self._found:
                token = declared["token"]
                label = token and f"{installed.label_of(declared)} in {token['label'] or token['name']}"
                place = {"store": "token" if token else "file", "location": label or installed.paths(name).key}
                _declare(self.add_key(name, status), {"algorithm": declared["key"], **place, **_notes(declared)})

    def _certificate(self, described: Mapping[str, Any], name: str | None, status: str) -> Record:
        """The first place in which it is found names it."""
        entry = {"name": name, "status": status, **{fact: described.get(fact) for fact in CERTIFICATE_FACTS}}
        entry["algorithm"] = algorithms.BY_OID.get(described["key"], described["key"])
        entry.update(chain=[] if described.get("self_signed") else None, is_issuer=False, places=[], served_by=[])
        return self._certificates.setdefault(described["fingerprint"], {**entry, **_notes({}), "declared": []})

    def _add_chain(self, chain: Sequence[Mapping[str, Any]], name: str, status: str) -> list[Record]:
        entries = [
            self._certificate(chain[0], name, status),
            *(self._certificate(it, None, status) for it in chain[1:]),
        ]
        for position, entry in enumerate(entries):
            above = [each["fingerprint"] for each in entries[position + 1 :]]
            entry["chain"] = max(entry["chain"], above, key=len) if entry["chain"] is not None else above or None
            entry["is_issuer"] = entry["is_issuer"] or position > 0
        return entries

    def _add_installed(self, path: str, chain: Sequence[Record]) -> None:
        name = os.path.basename(path).removesuffix(".crt")
        entries = self._add_chain(
            chain, name, UNDECLARED if self._declarations and name not in self._declared else MANAGED
        )
        _declare(entries[0], _notes(self._declared.get(name, {})))
        for entry in entries:
            entry["places"].append(path)
            entry["status"] = MANAGED if name in self._declared else entry["status"]  # another chain may have it too

    def _add_in_token(self, device: Record, label: str, described: Record) -> None:
        is_issuer = bool(ISSUER_LABEL.fullmatch(label))
        entry = self._certificate(described, None if is_issuer else label, MANAGED if is_issuer else UNMANAGED)
        entry["is_issuer"] = entry["is_issuer"] or is_issuer
        entry["places"].append(f"{label} in {device['label']}")

    def add_served(self, endpoints: Sequence[Mapping[str, Any]], configured: bool) -> None:
        """With `configured`, an endpoint's `key_location` comes from its server's own configuration."""
        for endpoint in (each for each in endpoints if each.get("certificate")):
            name, leaf = endpoint["name"], endpoint["certificate"]
            issuers = [each.describe() for each in certificates.from_pem(endpoint.get("chain") or "")[1:]]
            entries = self._add_chain([leaf, *issuers], name, UNMANAGED)
            path = endpoint.get("key_location") if configured else None
            keys = self._holders(endpoint, path) or [self._unseen_key(entries[0], path)]
            for entry in (*entries, *keys):
                entry["served_by"].append(name)
            for entry in (entries[0], *keys):
                _declare(entry, self._declarations.endpoints.get(name, {}) if self._declarations else {})

    def _holders(self, endpoint: Mapping[str, Any], path: str | None) -> list[Record]:
        """Of several copies of a key, the one that the endpoint is set up with."""
        fingerprint = endpoint["certificate"].get("key_fingerprint")
        copies = [key for key in self._keys if fingerprint and key["fingerprint"] == fingerprint]
        if path:
            return [key for key in copies if key["location"] == path]
        token, location = (endpoint.get("token") or {}).get("id"), endpoint.get("key_location")
        named = [key for key in copies if location and key["location"] == location]
        return named or [key for key in copies if token and key["device"] == token] or copies

    def _unseen_key(self, certificate: Record, path: str | None) -> Record:
        shown = {"algorithm": certificate["algorithm"], "fingerprint": certificate["key_fingerprint"]}
        key = self.add_key(certificate["name"] or "", UNMANAGED, **shown)
        _declare(key, _in_file(path) if path else {})
        return key
