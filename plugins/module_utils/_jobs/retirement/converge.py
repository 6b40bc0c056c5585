# SPDX-License-Identifier: GPL-3.0-or-later
"""Removing what is no longer wanted: imported keys' files, certificates with their keys, and tokens."""

import contextlib
import os
import re
import shutil
from typing import Dict, Iterator, List, Optional, Tuple

from ..._base import effects
from ..._base.errors import HostError, NotSetUp
from ..._base.shapes import Record
from ..._base.x509.keys import PublicKey
from ..._engine.outage import Outage
from ..._keys.certificates import declarations, history, installed, kept_files, keyring, sources
from ..._keys.pkcs11 import backup, discovery, folders, opencryptoki, pins, softhsm
from ..._keys.pkcs11.token import Token
from ..._ledger import records, registry
from ..._ledger.changes import Change
from ..._proof import surroundings
from ..._stack import renewal_notes, token_users
from ..._system import disk
from .. import listening
from . import key_files
from .users import Users

CONSENT = ["destroy_keys"]
_REFERENCE = {**installed.REFERENCE_OPTIONS, "token": declarations.CERTIFICATE_OPTIONS["token"]}
_TOKENS = {"type": "list", "elements": "dict", "default": [], "no_log": False, "options": discovery.REFERENCE_OPTIONS}
_NAMES = {"type": "list", "elements": "str", "default": []}
_KEY_FILE = {
    "certificate": {"type": "dict"},
    "path": {"type": "path"},
    "endpoints": {"type": "list", "elements": "dict", "default": []},
    **sources.PASSWORD_OPTIONS,
}
OPTIONS: Record = {
    **listening.OPTIONS,
    "key_files": {"type": "list", "elements": "dict", "default": [], "no_log": False, "options": _KEY_FILE},
    "keep_days": {"type": "int", "default": kept_files.DAYS},
    **dict.fromkeys(("restore", "remove_again", "erase"), _NAMES),
    "certificates": {"type": "list", "elements": "dict", "default": [], "options": _REFERENCE},
    **dict.fromkeys(("tokens", "kept_tokens"), _TOKENS),
}


def converge(change: Change, options: Record) -> Record:
    kept_files.recover(change)
    if options["restore"]:  # whatever state the tokens are in
        key_files.restore(change, options["restore"])
        return {}
    backup.recover(change)
    going, out_of_reach = _tokens_to_erase(change, options["tokens"])
    for declared in options["kept_tokens"]:
        with contextlib.suppress(NotSetUp):
            _require_not_going(declared, going)
    for declared in options["certificates"]:
        with declarations.naming(declared):
            _require_whole_declaration(declared, going)
    files = [each["path"] for each in (*options["key_files"], *kept_files.kept())]
    users = Users(options, [*files, *(path for each in options["certificates"] for path in _files_of(each))])
    for wish in options["key_files"]:
        with declarations.naming(wish["certificate"]):
            key_files.remove(change, wish, options, users)
    # One that names no token and has no key file has its key, if any, in a token that is to go.
    following = [each for each in options["certificates"] if not (each["token"] or _has_key_file(each))]
    for declared in (each for each in options["certificates"] if each not in following):
        _remove_certificate(change, declared, users, [])
    _require_unused([declared for declared in following if going], change, users)
    staying = [str(token) for token in going if not _remove_token(change, token, users)] + out_of_reach
    for declared in following:
        _remove_certificate(change, declared, users, staying)
    expiring = [
        each["name"] for each in (*options["certificates"], *(it["certificate"] for it in options["key_files"]))
    ]
    key_files.erase_copies(change, expiring, options["erase"], users)
    return {}


def _files_of(declared: Record) -> List[str]:
    places = installed.paths(declared["name"])
    return list(filter(os.path.exists, (places.certificate, places.key)))


def _has_key_file(declared: Record) -> bool:
    return os.path.exists(installed.paths(declared["name"]).key)


def _require_unused(following: List[Record], change: Change, users: Users) -> None:
    """Whatever names a certificate's file may need its key, so this comes before their token goes."""
    for declared in following if not change.check_mode else []:
        using = [place for path in _files_of(declared) for place in users.of_file(path)]
        _refuse(f"destroy the key of the certificate {declared['name']!r}", using)


def _remove_certificate(change: Change, declared: Record, users: Users, staying: List[str]) -> None:
    """It waits with the tokens that are `staying` for now."""
    with declarations.naming(declared):
        keyring.recover(change, [declared])
        keys, places = _keys_of(change, declared), installed.paths(declared["name"])
        if not (keys or os.path.exists(places.certificate) or os.path.exists(places.request)):
            return
        what = f"{'destroy the key of' if keys else 'remove'} the certificate {declared['name']!r}"
        with_token = f"the {staying[0]} to be erased" if staying else None
        if _may_destroy(change, declared["name"], what, _using(change, declared, keys, users), with_token):
            _destroy(change, declared, keys)


def _using(change: Change, declared: Record, keys: Dict[str, PublicKey], users: Users) -> List[str]:
    chain, key = installed.chain(declared["name"]), installed.describe(declared)["key"]
    using = list(_managed_users(change, declared, has_key=bool(keys)))
    using += users.serving({each.fingerprint for each in [*keys.values(), *(leaf.public_key for leaf in chain[:1])]})
    using += [place for path in _files_of(declared) for place in users.of_file(path)]
    return [*using, *(users.of_uris(key["location"], key["exact_location"]) if declared["token"] else [])]


def _managed_users(change: Change, declared: Record, has_key: bool) -> Iterator[str]:
    """The certificate's file may be lost, so the token's copy counts too, as does a line that names the key file."""
    leaves = installed.chain(declared["name"])[:1]
    if has_key:
        with keyring.opened(change, declared) as key:
            leaves += filter(None, [key.certificate])
    naming = re.compile(re.escape(installed.paths(declared["name"]).key) + r"(?![\w.-])")
    for entry in registry.services():
        texts = (disk.read_text(path) or "" for path in {*entry["files"], *registry.role_files(entry)})
        is_served = any(leaf.fingerprint in registry.certificates_of(entry) for leaf in leaves)
        if is_served or (not declared["token"] and any(map(naming.search, texts))):
            yield entry["unit"]


def _destroy(change: Change, declared: Record, keys: Dict[str, PublicKey]) -> None:
    name, places = declared["name"], installed.paths(declared["name"])
    location = installed.describe(declared)["key"]["location"]
    if keys and change.begin(f"back up and destroy the key of the certificate {name!r}", effects.KEYS, effects.LASTING):
        copy = _back_up(change, declared, list(keys))
        change.actions[-1] += f", whose backup is {copy}"
        change.journal.record("key_removed", key=location, backup=copy)
        for ending in sorted(keys, reverse=True):
            with keyring.opened(change, declared, ending) as key:
                key.destroy()
    # Not journalled: without its key a certificate is of no use.
    for path in (each for each in (places.certificate, places.request) if os.path.exists(each)):
        if change.begin(f"remove {path}"):
            disk.remove(path)
            renewal_notes.remove(name)
            history.forget(name)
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


def _tokens_to_erase(change: Change, absent: List[Record]) -> Tuple[List[Token], List[str]]:
    """Those that are there, and the titles of those that may be, behind a library that does not start."""
    going: List[Token] = []
    out_of_reach: List[str] = []
    for declared in absent:
        try:
            going += filter(None, [_token_that_is_there(declared)])
        except NotSetUp as error:
            if _folders_with_keys(declared):
                out_of_reach.append(f"token {discovery.label_of(declared)!r}")
                waits_for = f"its library to start ({str(error).rstrip('.')})"
                change.report_pending(out_of_reach[-1], f"back up and erase the {out_of_reach[-1]}", waits_for)
    return going, out_of_reach


def _folders_with_keys(declared: Record) -> List[str]:
    """Those that could be the token's, as far as the disk tells. A label alone could mean any."""
    slots = opencryptoki.slots_of(opencryptoki.read_config())
    own = [each for each in slots if declared["type"] in (None, each.type) and declared["slot"] in (None, each.number)]
    of_softhsm = softhsm.token_folders() if declared["type"] in (None, "softhsm") else []
    return [str(folder) for folder in [*(each.folder for each in own), *of_softhsm] if folders.was_used(folder)]


def _has_token_with_label(declared: Record) -> bool:
    present = [each for each in discovery.all_tokens() if each.has("TOKEN_INITIALIZED")]
    if any(each.info.label == discovery.label_of(declared) for each in present):
        return True
    for folder in _folders_with_keys(declared):
        if folder not in [each.folder for each in present]:
            raise NotSetUp(f"No library shows the token in {folder}, which may be this one.")
    return False


def _token_that_is_there(declared: Record, may_be_foreign: bool = False) -> Optional[Token]:
    """A type alone finds openCryptoki's token whatever its label, and on some host of a fleet that is another's."""
    label = discovery.label_of(declared)
    if not (declared["type"] or _has_token_with_label(declared)):
        return None
    token = discovery.locate(declared)
    if not (token.folder and token.has("TOKEN_INITIALIZED")):
        return None
    is_known = token.info.label == label or os.path.exists(pins.Memory(token.id).location)
    if not (is_known or may_be_foreign):
        raise HostError(f"The collection never used the {token}. To erase it anyway, set its `label`.")
    return token


def _require_not_going(declared: Record, going: List[Token]) -> None:
    kept = _token_that_is_there(declared, may_be_foreign=True)
    if kept and kept.id in [token.id for token in going]:
        raise HostError(
            f"The {kept} has `state: absent`, and is also declared as {declared['name']}. Remove one of the two."
        )


def _require_whole_declaration(declared: Record, going: List[Token]) -> None:
    chain = [] if declared["token"] else installed.chain(declared["name"])
    for token in surroundings.Surroundings().holding(chain[0].public_key) if chain else []:
        if token.id not in [each.id for each in going] and not _has_key_file(declared):
            raise HostError(f"Its key is in the {token}. Keep `token` in its declaration beside `state: absent`.")


def _remove_token(change: Change, token: Token, users: Users) -> bool:
    """Returns whether it went, or in check mode would."""
    fingerprints = {key.fingerprint for _label, key in surroundings.visible_keys(token)}
    using = [*token_users.units(token.id), *users.serving(fingerprints), *users.of_uris(token.uri)]
    # Every process that has openCryptoki loaded holds all of its tokens open.
    outage = Outage(change, registry.consumers(token.library) if token.uses_pkcsslotd else [])
    what = f"back up and erase the {token}, with every key in it{outage.summary}"
    if not _may_destroy(change, str(token), what, using, outage.missing_consent()):
        return False
    token_users.require_all_known(token.library)
    outage.prepare()
    outage.require_pins()
    if change.begin(what, effects.KEYS, effects.LASTING):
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
    return True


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


def _may_destroy(change: Change, subject: str, what: str, using: List[str], also_missing: Optional[str]) -> bool:
    """In check mode the roles before it have not yet taken their sites away."""
    if not change.check_mode:
        _refuse(what, using)
    users = ", ".join(dict.fromkeys(using))
    waits_for = change.missing_consent(CONSENT) or also_missing or (users and f"{users} to stop using it")
    if waits_for:
        change.report_pending(subject, what, waits_for)
    return not waits_for


def _refuse(what: str, using: List[str]) -> None:
    if using:
        raise HostError(f"Cannot {what}, because these still serve from it: {', '.join(dict.fromkeys(using))}.")
