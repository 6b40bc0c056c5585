# SPDX-License-Identifier: GPL-3.0-or-later
"""Bringing a key and its certificate to what was declared. Only a renewal changes a key."""

import time
from typing import List, Optional

from ..._base import effects
from ..._base.cache import cached_reads
from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.x509 import certificates, issue, keys, life
from ..._base.x509.certificates import Certificate
from ..._base.x509.keys import PublicKey
from ..._ledger.changes import Change
from ..._system import chain_checks, disk
from ..pkcs11 import key_records
from . import declarations, file_key, history, installed, keyring, moves, sources
from .declarations import NEW_KEY, Declaration, Wanted, require_spec
from .keyring import Key

OPTIONS = declarations.OPTIONS


def converge(change: Change, options: Record) -> Record:
    everything = declarations.prepare(change, options["certificates"])
    with cached_reads(inherit=True):
        for each in everything:
            with declarations.naming(each.declared), keyring.opened(change, each.declared) as key:
                _converge(change, each, key)
            report_awaited(change, each.declared)
        return {"certificates": installed.describe_all(options["certificates"])}


def report_awaited(change: Change, declared: Record) -> None:
    """Its name may be mistyped, which only the user can tell."""
    if declared.get("awaited_file"):
        missing = f"the file {declared['awaited_file']}, which is not on the controller"
        change.report_pending(declared["name"], "install the CA's answer", missing)


def _converge(change: Change, declaration: Declaration, key: Key) -> None:
    declared, current = declaration.declared, _current(declaration.declared, key)
    offered = declarations.decide(change, declaration, key, current)
    _require_unstolen_start(offered, declaration)
    wanted = moves.keeping_the_key(_without_another_key(change, offered), key)
    _require_compatible(wanted, key, current)
    is_new_key = not (key.confirmed or (current and current[0].public_key == key.public_key))
    if key.confirmed:
        key.note_files()
    elif _provide_key(change, wanted, key):
        _require_compatible(wanted, key, current)

    # In check mode a key that is to be generated is not known.
    public_key = key.public_key or (wanted.imported.public if change.check_mode and wanted.imported else None)
    if public_key is None and not change.check_mode:
        raise HostError(f"The {key} cannot be read back.")
    if current and current[0].public_key != public_key:
        current = []
    chain = _arranged(wanted, public_key, current) if wanted.supplied and public_key else current
    if declared["issuer"] == "self" or not (declared["issuer"] or wanted.supplied):
        chain = _self_signed(change, wanted, key, public_key, current)
    if wanted.supplied and chain and chain != current:
        change.warnings += declarations.left_out(wanted, chain)
    if chain:
        _install(change, wanted, key, current, chain)
    if not change.check_mode:
        declarations.note_sources(declaration, chain, public_key)
    elif is_new_key or chain != current:
        _predict(change, wanted, chain, is_new_key)
    _request(change, wanted, key, public_key, chain)


def _predict(change: Change, wanted: Wanted, chain: List[Certificate], is_new_key: bool) -> None:
    """Tells the later steps of a check run what they would find."""
    declared = wanted.declared
    change.coming[declared["name"]] = {
        "path": wanted.paths.certificate,
        "pem": certificates.to_pem(chain) or None,
        "is_new_key": is_new_key,
        "is_awaited": not chain and declared["issuer"] == "ca" and declared.get("due") is None,
    }
    for leaf in chain[:1]:
        change.predict(effects.KEYS, f"Install the certificate {declared['name']}, of {certificates.in_words(leaf)}.")


def _require_unstolen_start(wanted: Wanted, declaration: Declaration) -> None:
    first = wanted.held.key or declaration.offer.key
    if not wanted.held.certificate and first and first.fingerprint in wanted.held.history.stolen:
        also = " Remove the certificate with `state: absent` first." * bool(wanted.held.key)
        raise HostError(f"Its key, {first.fingerprint[:16]}, was stolen. Replace or remove `import_key`.{also}")


def _provide_key(change: Change, wanted: Wanted, key: Key) -> bool:
    """False in check mode."""
    spec = None if wanted.supplied else wanted.declared["key"] or keys.DEFAULT_SPEC
    how = "adopt" if key.public_key else "import" if wanted.imported else "generate" if spec else "find"
    change.show(str(key), "", f"{how} {spec if how == 'generate' else 'the key'}\n")
    in_doubt = key.public_key and key.presence == key_records.DOUBTFUL
    action = f"log in to see whether the {key} is gone" if in_doubt else f"{how} the {key}"
    if key.public_key and key.new_master_key and not in_doubt:
        action = f"log in to check the {key} under the master key {key.new_master_key}"
    if not key.public_key:
        change.predict(effects.LASTING, f"The {key} stays, since a rollback destroys no key.")
    source = f" from {wanted.declared['import_path']}" if how == "import" and wanted.declared["import_path"] else ""
    change.predict(effects.KEYS, f"{action[0].upper()}{action[1:]}{f' ({spec})' if how == 'generate' else source}.")
    if change.begin(action):
        key.provide(spec, wanted.imported)
        left_in_file = file_key.read_public_key(wanted.paths.key) if wanted.declared["token"] else None
        if left_in_file and left_in_file == key.public_key:
            sources.note(wanted.declared["name"], wanted.paths.key, left_in_file)
    return not change.check_mode


def _install(change: Change, wanted: Wanted, key: Key, current: List[Certificate], chain: List[Certificate]) -> None:
    change.write_own(wanted.paths.certificate, certificates.to_pem(chain))
    if not change.check_mode:
        history.note_use(wanted.declared["name"], chain[0], after=current[0] if current else None)
    if not key.holds(chain) and change.begin(f"store the certificate beside the {key}"):
        key.store(chain)


def _current(declared: Record, key: Key) -> List[Certificate]:
    """The installed chain. The token's copy replaces a file that is missing, damaged or for another key.

    A self-signed one never replaces a CA's that way, since a mistyped label can lead to it.
    """
    on_file = installed.readable_chain(declared)
    if on_file and on_file[0].public_key == key.public_key:
        return on_file
    stored = key.chain
    is_usable = stored and stored[0].public_key == key.public_key and stored[0].not_after > time.time()
    is_step_down = is_usable and on_file and stored[0].self_signed and not on_file[0].self_signed
    return stored if is_usable and not is_step_down else on_file or stored


def _without_another_key(change: Change, wanted: Wanted) -> Wanted:
    """What is offered for a key other than the one in use waits for a renewal."""
    held, (key_standing, standing, leaf, _pool) = wanted.held, wanted.decision
    if not held.certificate:
        return wanted
    name, renewal = wanted.declared["name"], "zlinux.crypto.renew_certificate"
    option = ", with zlinux_install_older too" * bool(wanted.declared.get("install_older"))
    if leaf and standing == life.NEWER and leaf.public_key != held.key:
        what = f"serve the certificate with serial {leaf.describe()['serial']}, which has another key"
        change.report_pending(name, what, f"a run of {renewal}{option}")
        wanted = wanted._replace(supplied=[])
    elif key_standing == life.NEWER:
        change.report_pending(name, "import the new key in `import_key`", f"{renewal}, with zlinux_renew_new_key")
    return wanted._replace(imported=None) if key_standing == life.NEWER else wanted


def _arranged(wanted: Wanted, key: PublicKey, current: List[Certificate]) -> List[Certificate]:
    chain = chain_checks.arrange(wanted.supplied, key)
    return current if chain == current[:1] else chain_checks.with_issuers(chain, current)


def _require_compatible(wanted: Wanted, key: Key, current: List[Certificate]) -> None:
    """All that can be refused before anything changes, with what is known of the key so far."""
    existing = key.public_key
    if existing:
        if not _is_changing_its_key(wanted):
            require_spec(existing, wanted.declared["key"], str(key))
        if wanted.imported and wanted.imported.public != existing:
            raise HostError(f"The {key} is not the key to import, and a key is never replaced here. {NEW_KEY}")
    public_key = existing or (wanted.imported.public if wanted.imported else None)
    if wanted.supplied:
        chain = _arranged(wanted, public_key, current) if public_key else current
        if chain != current:
            chain_checks.require_usable(chain, wanted.names)
        return
    kept = bool(current) and current[0].public_key == public_key
    if current and not current[0].self_signed and not kept and wanted.declared["issuer"] is None:
        raise HostError(
            f"{wanted.paths.certificate} was issued by a CA for a key other than the {key}. Restore or import that "
            "key, or set `issuer` to say how the certificate is to be replaced."
        )
    if not wanted.owner.names and not kept and not wanted.declared["import_path"]:
        raise HostError("`names` is needed to make a certificate or a request.")


def _is_changing_its_key(wanted: Wanted) -> bool:
    """Then `key` already describes the next one."""
    held = wanted.held
    is_waiting = held.next_key and held.next_key.spec == wanted.declared["key"]
    return bool(held.certificate and (is_waiting or wanted.decision.key == life.NEWER))


def _self_signed(
    change: Change, wanted: Wanted, key: Key, public: Optional[PublicKey], current: List[Certificate]
) -> List[Certificate]:
    if current and not _needs_self_signing(wanted, current[0]):
        return current
    if not wanted.owner.names:
        raise HostError("`names` is needed to make a certificate or a request.")
    if not change.begin(f"self-sign a certificate for {', '.join(wanted.owner.names)}", effects.KEYS) or not public:
        change.show_file(wanted.paths.certificate, disk.owned(f"{effects.UNKNOWN}\n".encode()))
        return []
    return [issue.self_signed(wanted.owner, public, wanted.declared["days"], key.sign)]


def _needs_self_signing(wanted: Wanted, current: Certificate) -> bool:
    if not wanted.names:
        return False
    if not current.self_signed:
        return bool(wanted.declared["issuer"] == "self")
    # One that came from a file need not be as we would have made it.
    fits = not chain_checks.uncovered(current, wanted.owner.names) if wanted.decision.leaf else None
    return not (wanted.owner.matches(current) if fits is None else fits) or current.not_after <= time.time()


def _request(change: Change, wanted: Wanted, key: Key, public: Optional[PublicKey], chain: List[Certificate]) -> None:
    """A request is on file exactly as long as a CA's answer is needed."""
    names, leaf = wanted.names, chain[0] if chain else None
    # The user's own choice of a self-signed certificate answers it too. One that only came with the key does not.
    is_chosen = bool(wanted.supplied) and wanted.declared.get("due") is None
    answered = leaf and (is_chosen or not leaf.self_signed) and not chain_checks.uncovered(leaf, names)
    from_ca = wanted.declared["issuer"] == "ca" or (leaf and not leaf.self_signed)
    if answered or not from_ca or not names:
        change.write_file(wanted.paths.request, None)
        return
    owner = declarations.owner_of(wanted.declared, leaf)
    text = disk.read_text(wanted.paths.request) or ""
    on_file = certificates.request_from_pem(text) if "-----END CERTIFICATE REQUEST" in text else None
    if on_file and on_file.public_key == public and owner.matches(on_file):
        change.repair_file(wanted.paths.request, disk.owned(b""))
    elif change.begin(f"make a request for {', '.join(names)}", effects.KEYS) and public:
        change.write_own(wanted.paths.request, issue.request(owner, public, key.sign))
    else:
        change.show_file(wanted.paths.request, disk.owned(f"{effects.UNKNOWN}\n".encode()))
