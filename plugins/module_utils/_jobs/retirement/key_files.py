# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether an imported key's file may go, when its kept copy goes for good, and bringing it back on request."""

import os
from typing import Collection, List, Optional, Sequence

from ..._base import effects
from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.x509 import keys
from ..._base.x509.keys import PublicKey
from ..._keys.certificates import file_contents, history, installed, kept_files, sources, token_key
from ..._keys.pkcs11 import backup, discovery, folders, key_records
from ..._ledger import registry
from ..._ledger.changes import Change
from ..._proof import probe
from ..._system import disk
from .users import Users


def remove(change: Change, wish: Record, options: Record, users: Users) -> None:
    declared, path, days = wish["certificate"], wish["path"], options["keep_days"]
    if not sources.holds_key(path):
        return
    name, what = declared["name"], f"remove the key from {path}"
    earlier = [each for each in kept_files.about(path) if each["state"] == kept_files.BACK or _is_back(each)]
    if earlier and not {name, path} & set(options["remove_again"]):
        again = f"a run with `-e zlinux_remove_key_files_again={name}`, because the file was brought back"
        change.report_pending(name, what, again)
        return
    waits_for = _why_it_is_needed(declared, wish, users)
    if waits_for:
        change.report_pending(name, what, waits_for)
        return
    way_back = f"For {days} days, zlinux.crypto.restore_key_file can bring it back" if days else "No copy is kept"
    change.warnings.append(f"remove_key_file is set for {path}. {way_back}.")
    kinds = [effects.KEYS, *([] if days else [effects.LASTING])]
    if change.begin(f"{what}, and keep a copy for {days} days" if days else what, *kinds):
        token, key = discovery.locate_ready(declared["token"]), _key_in(wish)
        copy = backup.take(change, token.identity(), on_request=True)
        if folders.object_names(token.folder) - folders.object_names(copy):
            raise HostError(f"The backup of the {token} is not complete, so {path} was not removed.")
        about_key = {"certificate": name, "algorithm": key.spec, "fingerprint": key.fingerprint, "backup": copy}
        kept_files.remove(change, about_key, path, file_contents.without_key(disk.read_text(path) or ""), days)
        for record in earlier:
            kept_files.erase(record)


def erase_copies(change: Change, expiring: Collection[str], at_once: Collection[str], users: Users) -> None:
    """Those of the certificates in `expiring` go once their time is over."""
    for word in sorted(set(at_once) - {each[key] for each in kept_files.kept() for key in ("certificate", "path")}):
        change.warnings.append(f"zlinux_erase_key_files names {word!r}, of which this host keeps no copy.")
    for record in kept_files.kept():
        name, path = record["certificate"], record["path"]
        if _is_back(record) or not ({name, path} & set(at_once) or (name in expiring and kept_files.is_due(record))):
            continue
        what = f"erase the kept copy of {path} for good"
        using = list(dict.fromkeys(users.of_file(path)))
        is_last = not (os.path.isdir(record["backup"]) or _is_in_a_token(record["fingerprint"]))
        consent = is_last and change.missing_consent(["destroy_keys"])
        if using:
            change.report_pending(name, what, f"these to stop using {path}: {', '.join(using)}")
        elif consent:
            change.report_pending(name, what, f"{consent}, because no token or backup has that key any more")
        elif change.begin(what, effects.KEYS, effects.LASTING):
            change.journal.record("key_removed", key=f"the copy of {path}", backup=record["backup"])
            kept_files.erase(record)


def restore(change: Change, wanted: Sequence[str]) -> None:
    """Each of `wanted` is a certificate's name, which stands for its newest file, or a path."""
    chosen = {}
    for word in wanted:
        known = kept_files.about(word) if word.startswith("/") else []
        known += [each for each in kept_files.load_all() if each["certificate"] == word]
        record = next((each for each in known if _is_back(each) or os.path.exists(kept_files.copy_of(each))), None)
        if record is None:
            there = ", ".join(f"{each['certificate']} ({each['path']})" for each in kept_files.kept())
            raise HostError(
                f"No copy of a key file is kept for {word!r}: it was never removed from this host, or is gone for "
                f"good. {f'Copies are kept for: {there}.' if there else 'No other copy is kept either.'}"
            )
        chosen[record["real_path"]] = record
    for record in (each for each in chosen.values() if not _is_back(each)):
        kept_files.bring_back(change, record)


def _is_back(record: Record) -> bool:
    """In check mode too, where `recover` has changed no record."""
    return record["state"] != kept_files.REMOVING and kept_files.is_in_place(record)


def _is_in_a_token(fingerprint: str) -> bool:
    held = [each for token in discovery.all_tokens([]) for each in key_records.describe(token).values()]
    return any(each.get("fingerprint") == fingerprint and each["presence"] == key_records.PRESENT for each in held)


def _why_it_is_needed(declared: Record, wish: Record, users: Users) -> Optional[str]:
    held, path = installed.describe(declared), wish["path"]
    served = held["certificate"] if held["state"] == "installed" and held["key"]["protection"] else None
    entries = registry.token_users(held["key"]["token"]["id"])
    if not (served and any(served["fingerprint"] in registry.certificates_of(each) for each in entries)):
        return "a site to serve this key from the token"
    token, label = discovery.locate_ready(declared["token"]), installed.label_of(declared)
    # A running server can go on with a key that its token has lost.
    if key_records.presence(token, label) != key_records.PRESENT:
        return f"the {token} to have this key, which zlinux.crypto.site checks"
    if not sources.is_imported(declared["name"], path):
        return "this file to be imported"
    visible = token_key.look(token, label)
    own = _key_in(wish)
    # A renewal may have retired the imported key. The token still has it then, unless it was destroyed on request.
    was_used = own.fingerprint in dict(history.load(declared["name"]).used).values()
    more = not_in_token(wish, own if was_used else visible.known_key, visible.all_certificates)
    if more:
        return f"you to move out of the file what the token does not have: {', '.join(more)}"
    others = [*users.of_file(path), *users.serving({served["key_fingerprint"], own.fingerprint}, ours_too=False)]
    if others:
        return f"these to stop using it: {', '.join(dict.fromkeys(others))}"
    for found in probe.probe_with_defaults(wish["endpoints"]):
        is_own = found["certificate"] and found["certificate"]["fingerprint"] == served["fingerprint"]
        if not is_own or found["failed_handshakes"] or {"token", found["expect"]} & set(found["refuted"]):
            return f"{found['name']} to pass verification"
    return None


def _key_in(wish: Record) -> PublicKey:
    return keys.private_from_pem(sources.unlock({**wish, "import_path": wish["path"]}).stdout).public


def not_in_token(wish: Record, key: Optional[PublicKey], certificates: Collection[bytes]) -> List[str]:
    """What the file holds beside the token's `key` and `certificates`."""
    text = disk.read_text(wish["path"]) or ""
    opened = sources.unlock({**wish, "import_path": wish["path"]})
    own = keys.private_from_pem(opened.stdout).public
    if own != key:
        return [f"its {own.spec} key"]
    if "-----BEGIN" in text:
        return file_contents.beyond_pem_key(text)
    return file_contents.beyond_pkcs12_key(opened.stdout, opened.stderr, own, certificates)
