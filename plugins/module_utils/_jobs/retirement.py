# SPDX-License-Identifier: GPL-3.0-or-later
"""Removing what is no longer wanted: imported keys' files, certificates with their keys, and tokens."""

import os
import re
import shutil
from typing import Dict, Iterator, List, Optional, Set

from .._base.errors import HostError, NotSetUp
from .._base.shapes import Record
from .._base.x509.keys import PublicKey
from .._engine.outage import Outage
from .._keys.certificates import converge as certificates
from .._keys.certificates import installed, keyring, sources
from .._keys.pkcs11 import backup, discovery, folders, pins
from .._keys.pkcs11.token import Token
from .._ledger import records, registry
from .._ledger.changes import Change
from .._proof import probe, surroundings
from .._stack import renewal_notes, token_users
from .._system import commands, disk
from . import discovery as listening

CONSENT = ["destroy_keys"]
ENDS_ROLLBACK = "That ends rollback for this key: a site can no longer be rolled back to its own key file"
_REFERENCE = {**installed.REFERENCE_OPTIONS, "token": certificates.CERTIFICATE_OPTIONS["token"]}
_TOKENS = {"type": "list", "elements": "dict", "default": [], "no_log": False, "options": discovery.REFERENCE_OPTIONS}
OPTIONS: Record = {
    **listening.OPTIONS,
    "key_files": {"type": "list", "elements": "dict", "default": [], "no_log": False},
    "certificates": {"type": "list", "elements": "dict", "default": [], "options": _REFERENCE},
    **dict.fromkeys(("tokens", "kept_tokens"), _TOKENS),
}


def converge(change: Change, options: Record) -> Record:
    backup.recover(change)
    users, going = Users(options), list(filter(None, map(_token_that_is_there, options["tokens"])))
    for declared in options["kept_tokens"]:
        kept = _token_that_is_there(declared, may_be_foreign=True)
        if kept and kept.id in [token.id for token in going]:
            raise HostError(
                f"The {kept} has `state: absent`, and is also declared as {declared['name']}. Remove one of the two."
            )
    for wish in options["key_files"]:
        _remove_key_file(change, wish, users)
    for declared in options["certificates"]:
        with certificates.naming(declared):
            _require_whole_declaration(declared, going)
            _remove_certificate(change, declared, users)
    for token in going:
        _remove_token(change, token, users)
    return {}


class Users:
    """Who serves a key or is configured to. The host is looked at only when something is about to go."""

    def __init__(self, options: Record) -> None:
        self._options = options
        self._found: Optional[Record] = None

    def serving(self, fingerprints: Set[str], ours_too: bool = True) -> Iterator[str]:
        listeners = self._look()["listeners"]
        ours = {(each["pid"], each["port"], each["server_name"]) for each in listeners if each["site"]}
        for each in listeners:
            if each["pairs"] and all(sources.holds_key(pair["key"]) for pair in each["pairs"]):
                continue  # it has a file, and `naming` tells whether that is the one to go
            counts = ours_too or (each["pid"], each["port"], each["server_name"]) not in ours
            if counts and each["certificate"] and each["certificate"]["key_fingerprint"] in fingerprints:
                yield f"{each['process'] or 'a process'} on port {each['port']}"
        yield from (f"whatever could not be examined ({each.rstrip('.')})" for each in self._look()["problems"])

    def naming(self, location: str) -> Iterator[str]:
        """A path, or the start of a URI."""
        for server in self._look()["servers"].values():
            for place, key in server["key_lines"].items():
                if location in key if location.startswith("pkcs11:") else _same_file(key, location):
                    yield place

    def _look(self) -> Record:
        self._found = self._found or listening.look(self._options)
        return self._found


def _same_file(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def _remove_key_file(change: Change, wish: Record, users: Users) -> None:
    declared, path = wish["certificate"], wish["path"]
    if not sources.holds_key(path):
        return
    what = f"remove the key from {path}. {ENDS_ROLLBACK}"
    waits_for = _why_file_is_needed(declared, wish, users)
    if waits_for:
        change.report_pending(declared["name"], what, waits_for)
        return
    change.warnings.append(f"remove_key_file is set for {path}. {ENDS_ROLLBACK}.")
    if change.begin(what):
        token = discovery.locate_ready(declared["token"])
        copy = backup.take(change, token.identity(), on_request=True)
        if folders.object_names(token.folder) - folders.object_names(copy):
            raise HostError(f"The backup of the {token} is not complete, so {path} was not removed.")
        change.journal.record("key_removed", key=path, backup=copy)
        sources.erase(declared["name"], path)


def _why_file_is_needed(declared: Record, wish: Record, users: Users) -> Optional[str]:
    held, path = installed.describe(declared), wish["path"]
    served = held["certificate"] if held["state"] == "installed" and held["key"]["protection"] else None
    entries = registry.token_users(held["key"]["token"]["id"])
    if not (served and any(served["fingerprint"] in registry.certificates_of(each) for each in entries)):
        return "a site to serve this key from the token"
    if not sources.is_imported(declared["name"], path):
        return "this file to be imported"
    others = [*users.naming(path), *_mentions(path), *users.serving({served["key_fingerprint"]}, ours_too=False)]
    if others:
        return f"these to stop using it: {', '.join(dict.fromkeys(others))}"
    for found in probe.probe_with_defaults(wish["endpoints"]):
        is_own = found["certificate"] and found["certificate"]["fingerprint"] == served["fingerprint"]
        if not is_own or found["failed_handshakes"] or {"token", found["expect"]} & set(found["refuted"]):
            return f"{found['name']} to pass verification"
    return None


def _mentions(path: str) -> Iterator[str]:
    """By the configuration of any other program, outside its comments."""
    names = [word for name in (path, os.path.realpath(path)) for word in ("-e", name)]
    search = ["grep", "-rnsIF", "--null", *names, "/etc"]
    for name, number, text in re.findall(r"(.*)\0(\d+):(.*)", commands.run(search, check=False).stdout):
        uncommented = text.partition("#")[0]
        is_whole = any(re.search(re.escape(each) + r"(?![\w./-])", uncommented) for each in names[1::2])
        if is_whole and not re.search(r"(~|\.(bak|old|orig|dpkg-\w+|rpm\w+))$", name):
            yield f"{name}:{number}"


def _remove_certificate(change: Change, declared: Record, users: Users) -> None:
    name, places = declared["name"], installed.paths(declared["name"])
    keyring.recover(change, [declared])
    keys = _keys_of(change, declared)
    if not (keys or os.path.exists(places.certificate) or os.path.exists(places.request)):
        return
    chain, held = installed.chain(name), installed.describe(declared)
    fingerprints = {key.fingerprint for key in [*keys.values(), *(each.public_key for each in chain[:1])]}
    using = [
        each["unit"] for each in registry.services() if chain and chain[0].fingerprint in registry.certificates_of(each)
    ]
    using += users.serving(fingerprints)
    for location in (held["key"]["location"].replace("type=private", ""), held["key"]["exact_location"]):
        using += users.naming(location)
    if not _may_destroy(change, name, f"destroy the key of the certificate {name!r}", using, bool(keys)):
        return
    if keys and change.begin(f"back up and destroy the key of the certificate {name!r}"):
        copy = _back_up(change, declared, list(keys))
        change.actions[-1] += f", whose backup is {copy}"
        change.journal.record("key_removed", key=held["key"]["location"], backup=copy)
        for ending in sorted(keys, reverse=True):
            with keyring.opened(change, declared, ending) as key:
                key.destroy()
    # Not journalled: without its key a certificate is of no use.
    for path in (each for each in (places.certificate, places.request) if os.path.exists(each)):
        if change.begin(f"remove {path}"):
            disk.remove(path)
            renewal_notes.remove(name)
            sources.forget(name)


def _keys_of(change: Change, declared: Record) -> Dict[str, PublicKey]:
    """The certificate's keys, by the suffix of their label or path."""
    found = {}
    try:
        with keyring.opened(change, declared) as in_use:
            endings = [keyring.IN_USE, *in_use.spares()]
    except NotSetUp:
        return {}
    for ending in endings:
        with keyring.opened(change, declared, ending) as key:
            found.update({ending: key.public_key} if key.public_key else {})
    return found


def _back_up(change: Change, declared: Record, endings: List[str]) -> str:
    if declared["token"]:
        token = discovery.locate_ready(declared["token"])
        return os.path.dirname(backup.take(change, token.identity(), on_request=True))
    places, home = installed.paths(declared["name"]), records.path("retired", f"{change.run.id}-{declared['name']}")
    records.prepare()
    for path in [places.certificate, *(places.key + ending for ending in endings)]:
        state = disk.read_state(path)
        disk.write_state(os.path.join(home, os.path.basename(path)), state and disk.owned(state.content, 0o600))
    return home


def _token_that_is_there(declared: Record, may_be_foreign: bool = False) -> Optional[Token]:
    """A type alone finds openCryptoki's token whatever its label, and on some host of a fleet that is another's."""
    try:
        token = discovery.locate(declared)
    except NotSetUp:
        return None
    if not (token.folder and token.has("TOKEN_INITIALIZED")):
        return None
    is_known = token.info.label == discovery.label_of(declared) or os.path.exists(pins.Memory(token.id).location)
    if not (is_known or may_be_foreign):
        raise HostError(f"The collection never used the {token}. To erase it anyway, set its `label`.")
    return token


def _require_whole_declaration(declared: Record, going: List[Token]) -> None:
    chain = [] if declared["token"] else installed.chain(declared["name"])
    for token in surroundings.Surroundings().holding(chain[0].public_key) if chain else []:
        if token.id not in [each.id for each in going] and not os.path.exists(installed.paths(declared["name"]).key):
            raise HostError(f"Its key is in the {token}. Keep `token` in its declaration beside `state: absent`.")


def _remove_token(change: Change, token: Token, users: Users) -> None:
    fingerprints = {key.fingerprint for _label, key in surroundings.visible_keys(token)}
    using = [*token_users.units(token.id), *users.serving(fingerprints), *users.naming(token.uri + ";")]
    # Every process that has openCryptoki loaded holds all of its tokens open.
    outage = Outage(change, registry.consumers(token.library) if token.uses_pkcsslotd else [])
    what = f"back up and erase the {token}, with every key in it{outage.summary}"
    if not _may_destroy(change, str(token), what, using, True, outage.missing_consent()):
        return
    token_users.require_all_known(token.library)
    change.foretell_restart(outage.restarting)
    if change.begin(what):
        imported = [each["certificate"] for each in sources.remaining() if _key_of(each["certificate"]) in fingerprints]
        outage.drain()
        copy = os.path.dirname(backup.take(change, token.identity(), on_request=True))
        change.journal.record("key_removed", key=token.uri, backup=copy)
        outage.stop()
        try:
            _erase(token, str(token.folder))
            for name in imported:
                sources.forget(name)
        finally:
            outage.start()


def _key_of(name: str) -> Optional[str]:
    """The fingerprint in its certificate. A damaged file, which may be another token's, must not stop an erasure."""
    try:
        return next((leaf.public_key.fingerprint for leaf in installed.chain(name)), None)
    except HostError:
        return None


def _erase(token: Token, folder: str) -> None:
    if token.uses_pkcsslotd:
        # Its flags go last, or a kill would leave keys in a token that looks new.
        for path in sorted(folders.all_files(folder), key=lambda path: path.endswith("/NVTOK.DAT")):
            os.unlink(path)
        disk.remove(folders.shared_memory(folder))
    else:
        shutil.rmtree(folder)
    shutil.rmtree(records.path("tokens", token.id), ignore_errors=True)


def _may_destroy(
    change: Change, subject: str, what: str, using: List[str], has_keys: bool, also_missing: Optional[str] = None
) -> bool:
    """In check mode the roles before it have not yet taken their sites away."""
    users = ", ".join(dict.fromkeys(using))
    if users and not change.check_mode:
        raise HostError(f"Cannot {what}, because these still serve from it: {users}.")
    waits_for = (
        (has_keys and change.missing_consent(CONSENT)) or also_missing or (users and f"{users} to stop using it")
    )
    if waits_for:
        change.report_pending(subject, what, waits_for)
    return not waits_for
