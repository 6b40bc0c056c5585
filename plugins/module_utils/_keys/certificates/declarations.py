# SPDX-License-Identifier: GPL-3.0-or-later
"""A declared certificate, with the key and certificates that its files offer, and what of those is to be used."""

import contextlib
import os
import time
from typing import Iterator, List, NamedTuple, Optional, Sequence

from ..._base.errors import HostError, NotSetUp
from ..._base.shapes import Record
from ..._base.x509 import certificates, issue, keys, life
from ..._base.x509.certificates import Certificate
from ..._base.x509.keys import PrivateKey, PublicKey
from ..._ledger.changes import Change
from ..._system import chain_checks
from ..pkcs11 import backup, discovery
from . import history, installed, keyring, sources
from .keyring import Key

NEW_KEY = "To replace the key, run zlinux.crypto.renew_certificate with zlinux_renew_new_key."

CERTIFICATE_OPTIONS = {
    **installed.REFERENCE_OPTIONS,
    "token": {"type": "dict", "no_log": False, "options": discovery.LOGIN_OPTIONS},
    "key": {"type": "str", "choices": keys.SPECS, "no_log": False},
    "names": {"type": "list", "elements": "str", "default": []},
    "subject": {"type": "dict"},
    "digest": {"type": "str", "choices": list(issue.DIGESTS), "default": "sha256"},
    "days": {"type": "int", "default": 365},
    "issuer": {"type": "str", "choices": ["self", "ca"]},
    "certificate_pem": {"type": "str"},
    "awaited_file": {"type": "str"},
    "due": {"type": "bool"},
    "by_acme": {"type": "bool"},
    "install_older": {"type": "bool"},
    "stolen_keys": {"type": "list", "elements": "str", "no_log": False},
    "key_transport": {"type": "bool"},
    "import_pem": {"type": "str", "no_log": True},
    "import_path": {"type": "path"},
    **sources.PASSWORD_OPTIONS,
    "import_label": {"type": "str"},
    "import_tool": {"type": "path"},
    "import_service": {"type": "dict"},
    "certificate_files": {"type": "list", "elements": "dict", "default": []},
}
OPTIONS: Record = {
    "request_dir": {"type": "path"},
    "certificates": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": CERTIFICATE_OPTIONS,
        "mutually_exclusive": [["import_pem", "import_path"]],
    },
}


class Declaration(NamedTuple):
    declared: Record
    private_key: Optional[PrivateKey]  # that of the offer
    offer: life.Offer


class Wanted(NamedTuple):
    """A declaration, without what the host has moved on from."""

    declared: Record
    names: Sequence[str]  # those that are declared
    owner: issue.Identity  # with what it keeps of the installed certificate
    imported: Optional[PrivateKey]
    supplied: List[Certificate]
    held: life.Held
    decision: life.Decision

    @property
    def paths(self) -> installed.Paths:
        return installed.paths(self.declared["name"])


def prepare(change: Change, options: List[Record]) -> List[Declaration]:
    """Checks every declaration, and then repairs what a killed run left."""
    places = [(declared["token"]["name"], installed.label_of(declared)) for declared in options if declared["token"]]
    if len(set(places)) < len(places):
        raise HostError("Two certificates have the same label in one token. Give each its own.")
    everything = []
    for declared in options:
        with naming(declared):
            everything.append(_read(change, declared))
    backup.recover(change)
    keyring.recover(change, options)
    return everything


@contextlib.contextmanager
def naming(declared: Record) -> Iterator[None]:
    try:
        yield
    except HostError as error:
        raise HostError(f"Certificate {declared['name']!r}: {error}") from None


def decide(change: Change, declaration: Declaration, key: Key, current: List[Certificate]) -> Wanted:
    """`key` is the one in use, and `current` the installed chain."""
    declared, name = declaration.declared, declaration.declared["name"]
    leaf = current[0] if current and key.public_key in (None, current[0].public_key) else None
    next_key = None
    if keyring.NEXT in key.spares():
        with keyring.opened(change, declared, keyring.NEXT) as spare:
            next_key = spare.public_key
    known = history.load(name, declared.get("stolen_keys") or ())
    in_use = key.public_key or (leaf.public_key if leaf else None)
    held = life.Held(leaf, in_use, known, next_key, installed.awaits_reply(name), key.spare_fingerprints())
    decision = life.decide(held, declaration.offer, time.time())
    imported = declaration.private_key if decision.key in (life.CURRENT, life.NEWER) else None
    supplied = decision.pool if decision.certificate in (None, life.CURRENT, life.NEWER) else []
    if imported and decision.key == life.NEWER:
        require_spec(imported.public, declared["key"], "key to import")
    if imported and supplied and not decision.leaf:
        chain_checks.arrange(supplied, next_key or imported.public)  # says that they do not belong together
    if decision.certificate in (life.OLDER, life.EXPIRED) and decision.leaf:
        _report_unused(change, name, decision.leaf, is_older=decision.certificate == life.OLDER)
    return Wanted(declared, declaration.offer.names, owner_of(declared, leaf), imported, supplied, held, decision)


def note_sources(declaration: Declaration, chain: List[Certificate], in_use: Optional[PublicKey] = None) -> None:
    """Records the files on the host that it comes from, so that `verify` and the monitor can watch them."""
    declared, name, path = declaration.declared, declaration.declared["name"], declaration.declared["import_path"]
    leaf = chain[0] if chain else None
    held = life.Held(leaf, in_use or (leaf.public_key if leaf else None), history.load(name))
    decision = life.decide(held, declaration.offer, time.time())
    files = [each["path"] for each in declared.get("certificate_files") or []]
    found: Record = {"key_file": path, "certificate_files": files} if path or files else {}
    if path:
        is_followed = life.NEWER not in (decision.key, decision.certificate)
        found["digest"] = sources.digest(path) if is_followed else history.sources(name).get("digest")
    history.note_sources(name, found)
    if path and declared["token"] and declaration.offer.key and decision.key in (life.CURRENT, life.SUPERSEDED):
        sources.note(name, path, declaration.offer.key, declared.get("import_label"))


def require_spec(key: PublicKey, spec: Optional[str], what: str) -> None:
    if spec not in (None, key.spec):
        raise HostError(
            f"The {what} is {key.spec}, not {spec}, and a key is never replaced here. Correct `key`. {NEW_KEY}"
        )


def left_out(wanted: Wanted, chain: List[Certificate]) -> List[str]:
    """An issuer that another certificate of the same CA has replaced is not worth a word."""
    issuers = [(each.subject.whole, each.public_key) for each in chain]
    return [
        f"Certificate {wanted.declared['name']!r}: {certificates.name_text(each.subject)!r}, valid until "
        f"{certificates.timestamp(each.not_after)[:10]}, is not one of its issuers, and was left out of the chain."
        for each in wanted.supplied
        if (each.subject.whole, each.public_key) not in issuers
    ]


def owner_of(declared: Record, current: Optional[Certificate]) -> issue.Identity:
    given = declared["names"], declared["subject"], declared["digest"]
    return issue.identity(*given, following=current, by_acme=bool(declared.get("by_acme")))


def _report_unused(change: Change, name: str, leaf: Certificate, is_older: bool) -> None:
    start, end = (certificates.timestamp(each)[:10] for each in (leaf.not_before, leaf.not_after))
    asking = f"a run with `-e zlinux_install_older={name}`, because the installed one was issued later"
    waits_for = asking if is_older else f"a valid one in its place, because it expired on {end}"
    change.report_pending(name, f"install the supplied certificate of {start}", waits_for)


def _read(change: Change, declared: Record) -> Declaration:
    installed.paths(declared["name"])
    names = owner_of(declared, None).names
    if not 1 <= declared["days"] <= 36500:
        raise HostError("`days` must be from 1 to 36500.")
    imported = None
    bundled: List[Certificate] = []
    if declared["import_path"] and _may_offer_a_key(declared):
        try:
            imported, bundled = sources.read_key(change.with_store_access(declared))
        except NotSetUp:
            if not change.check_mode:  # where openssl is yet to be installed
                raise
    elif declared["import_pem"]:
        imported = keys.private_from_pem(declared["import_pem"])
    supplied = certificates.from_pem(declared["certificate_pem"] or "")
    if declared["certificate_pem"] and not supplied:
        raise HostError("certificate_pem holds no certificate.")
    is_reply = bool(supplied) and declared.get("due") is not None
    supplied += _from_host(declared, imported)
    if supplied and declared["issuer"] == "self":
        raise HostError("A certificate was supplied, so `issuer` cannot be self.")
    public = imported.public if imported else None
    bundled = bundled if declared["issuer"] != "self" else []
    offer = life.Offer(public, supplied, bundled, names, is_reply, bool(declared.get("install_older")))
    if public and not os.path.exists(installed.paths(declared["name"]).certificate) and not _has_key(declared):
        _require_first_import(declared, offer, public)
    return Declaration(declared, imported, offer)


def _may_offer_a_key(declared: Record) -> bool:
    is_installed = os.path.exists(installed.paths(declared["name"]).certificate)
    is_known = is_installed and sources.has_nothing_new(declared)
    is_spent = not sources.holds_key(declared["import_path"]) or (is_known and not declared.get("install_older"))
    return not (is_spent and _has_key(declared))


def _require_first_import(declared: Record, offer: life.Offer, public: PublicKey) -> None:
    require_spec(public, declared["key"], "key to import")
    pool = life.decide(life.Held(None, None), offer, time.time()).pool
    if pool:
        chain_checks.arrange(pool, public)


def _has_key(declared: Record) -> bool:
    return installed.describe(declared)["key"]["spec"] is not None


def _from_host(declared: Record, imported: Optional[PrivateKey]) -> List[Certificate]:
    current = installed.readable_chain(declared)
    key = imported.public if imported else current[0].public_key if current else None
    try:
        return sources.read_certificates(declared.get("certificate_files") or [], key)
    except sources.Missing:
        if not (current or _has_key(declared)):
            raise
        return []
