# SPDX-License-Identifier: GPL-3.0-or-later
"""Bringing a key and its certificate to what was declared. An existing key is never replaced."""

import contextlib
import time
from typing import Iterator, List, NamedTuple, Optional

from ..._base.errors import HostError, NotSetUp
from ..._base.shapes import Record
from ..._base.x509 import certificates, der, issue, keys
from ..._base.x509.certificates import Certificate
from ..._base.x509.keys import PrivateKey, PublicKey
from ..._ledger.changes import Change
from ..._system import chain_checks, disk
from ..pkcs11 import backup, discovery, key_records
from . import file_key, installed, keyring, sources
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
    "key_transport": {"type": "bool"},
    "import_pem": {"type": "str", "no_log": True},
    "import_path": {"type": "path"},
    **sources.PASSWORD_OPTIONS,
    "import_label": {"type": "str"},
    "import_tool": {"type": "path"},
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


class Wanted(NamedTuple):
    declared: Record
    owner: issue.Identity
    imported: Optional[PrivateKey]
    supplied: List[Certificate]

    @property
    def paths(self) -> installed.Paths:
        return installed.paths(self.declared["name"])


def converge(change: Change, options: Record) -> Record:
    for wanted in prepare(change, options["certificates"]):
        with naming(wanted.declared), keyring.opened(change, wanted.declared) as key:
            _converge(change, wanted, key)
        report_awaited(change, wanted.declared)
    return {"certificates": installed.describe_all(options["certificates"])}


def report_awaited(change: Change, declared: Record) -> None:
    """Its name may be mistyped, which only the user can tell."""
    if declared.get("awaited_file"):
        missing = f"the file {declared['awaited_file']}, which is not on the controller"
        change.report_pending(declared["name"], "install the CA's answer", missing)


def prepare(change: Change, declarations: List[Record]) -> List[Wanted]:
    """Checks every declaration, and then repairs what a killed run left."""
    places = [
        (declared["token"]["name"], installed.label_of(declared)) for declared in declarations if declared["token"]
    ]
    if len(set(places)) < len(places):
        raise HostError("Two certificates have the same label in one token. Give each its own.")
    everything = []
    for declared in declarations:
        with naming(declared):
            everything.append(_check_declaration(change, declared))
    backup.recover(change)
    keyring.recover(change, declarations)
    return everything


@contextlib.contextmanager
def naming(declared: Record) -> Iterator[None]:
    try:
        yield
    except HostError as error:
        raise HostError(f"Certificate {declared['name']!r}: {error}") from None


def _check_declaration(change: Change, declared: Record) -> Wanted:
    installed.paths(declared["name"])
    owner = issue.identity(declared["names"], declared["subject"], declared["digest"])
    if not 1 <= declared["days"] <= 36500:
        raise HostError("`days` must be from 1 to 36500.")
    imported = None
    bundled: List[Certificate] = []
    if declared["import_path"] and (sources.holds_key(declared["import_path"]) or not _has_key(declared)):
        try:
            imported, bundled = sources.read_key(declared)
        except NotSetUp:
            if not change.check_mode:  # where openssl is yet to be installed
                raise
    elif declared["import_pem"]:
        imported = keys.private_from_pem(declared["import_pem"])
    supplied = certificates.from_pem(declared["certificate_pem"] or "")
    if declared["certificate_pem"] and not supplied:
        raise HostError("certificate_pem holds no certificate.")
    supplied += _from_host(declared, imported)
    if imported and not any(certificate.public_key == imported.public for certificate in supplied):
        supplied += bundled if declared["issuer"] != "self" else []
    if supplied and declared["issuer"] == "self":
        raise HostError("A certificate was supplied, so `issuer` cannot be self.")
    if imported:
        require_spec(imported.public, declared["key"], "key to import")
        if supplied:
            chain_checks.arrange(supplied, imported.public)
    return Wanted(declared, owner, imported, supplied)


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


def _converge(change: Change, wanted: Wanted, key: Key) -> None:
    declared = wanted.declared
    current = _current(declared, key)
    _require_not_lost(wanted, key, current)
    _require_compatible(wanted, key, current)
    if key.confirmed:
        key.note_files()
    else:
        spec = None if wanted.supplied else declared["key"] or keys.DEFAULT_SPEC
        how = "adopt" if key.public_key else "import" if wanted.imported else "generate" if spec else "find"
        change.show(str(key), "", f"{how} {spec if how == 'generate' else 'the key'}\n")
        in_doubt = key.public_key and key.presence == key_records.DOUBTFUL
        action = f"log in to see whether the {key} is gone" if in_doubt else f"{how} the {key}"
        if key.public_key and key.new_master_key and not in_doubt:
            action = f"log in to check the {key} under the master key {key.new_master_key}"
        if not change.begin(action):
            return
        key.provide(spec, wanted.imported)
        _require_compatible(wanted, key, current)

    public_key = key.public_key
    if public_key is None:
        raise HostError(f"The {key} cannot be read back.")
    if current and current[0].public_key != public_key:
        current = []
    if wanted.imported and declared["token"] and declared["import_path"] and not change.check_mode:
        sources.note(declared["name"], declared["import_path"])
    chain = _arranged(wanted, public_key, current) if wanted.supplied else current
    if declared["issuer"] == "self" or not (declared["issuer"] or wanted.supplied):
        chain = _self_signed(change, wanted, key, public_key, current)
    if wanted.supplied and chain != current:
        change.warnings += left_out(wanted, chain)
    if chain:
        change.write_own(wanted.paths.certificate, certificates.to_pem(chain))
        if not key.holds(chain) and change.begin(f"store the certificate beside the {key}"):
            key.store(chain)
    _request(change, wanted, key, public_key, chain)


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


def _arranged(wanted: Wanted, key: PublicKey, current: List[Certificate]) -> List[Certificate]:
    chain = chain_checks.arrange(wanted.supplied, key)
    return current if chain == current[:1] else chain_checks.with_issuers(chain, current)


def left_out(wanted: Wanted, chain: List[Certificate]) -> List[str]:
    return [
        f"Certificate {wanted.declared['name']!r}: {certificates.name_text(each.subject)!r}, valid until "
        f"{certificates.timestamp(each.not_after)[:10]}, is not one of its issuers, and was left out of the chain."
        for each in wanted.supplied
        if each not in chain
    ]


def _require_not_lost(wanted: Wanted, key: Key, current: List[Certificate]) -> None:
    """A certificate that moves to another place gets a new key there, but a loss is never covered up by one."""
    if key.public_key and key.presence == key_records.GONE:
        raise key.loss()
    if current and not (key.public_key or wanted.imported or wanted.declared["import_path"]):
        serving = current[0].public_key
        held = [each for token in discovery.all_tokens([]) for each in key_records.describe(token).values()]
        in_token = any(
            each.get("fingerprint") == serving.fingerprint and each["presence"] != key_records.GONE for each in held
        )
        if not in_token and file_key.read_public_key(wanted.paths.key) != serving:
            raise HostError(f"{key.loss()} To go on with a new key, move {wanted.paths.certificate} away.")


def _require_compatible(wanted: Wanted, key: Key, current: List[Certificate]) -> None:
    """All that can be refused before anything changes, with what is known of the key so far."""
    existing = key.public_key
    if existing:
        require_spec(existing, wanted.declared["key"], str(key))
        if wanted.imported and wanted.imported.public != existing:
            raise HostError(f"The {key} is not the key to import, and a key is never replaced here. {NEW_KEY}")
    public_key = existing or (wanted.imported.public if wanted.imported else None)
    if wanted.supplied:
        if key.spares() and not any(each.public_key == public_key for each in wanted.supplied):
            raise HostError(
                f"The supplied certificate is not for the {key}. "
                "If it answers a renewal, run zlinux.crypto.renew_certificate."
            )
        chain = _arranged(wanted, public_key, current) if public_key else current
        if chain != current:
            chain_checks.require_usable(chain, wanted.owner.names)
        return
    kept = bool(current) and current[0].public_key == public_key
    if current and not current[0].self_signed and not kept and wanted.declared["issuer"] is None:
        raise HostError(
            f"{wanted.paths.certificate} was issued by a CA for a key other than the {key}. Restore or import that "
            "key, or set `issuer` to say how the certificate is to be replaced."
        )
    if not wanted.owner.names and not kept and not wanted.declared["import_path"]:
        raise HostError("`names` is needed to make a certificate or a request.")


def require_spec(key: PublicKey, spec: Optional[str], what: str) -> None:
    if spec not in (None, key.spec):
        raise HostError(
            f"The {what} is {key.spec}, not {spec}, and a key is never replaced here. Correct `key`. {NEW_KEY}"
        )


def _self_signed(
    change: Change, wanted: Wanted, key: Key, public: PublicKey, current: List[Certificate]
) -> List[Certificate]:
    if current and not current[0].self_signed and wanted.declared["issuer"] is None:
        return current
    if current and not wanted.owner.names:
        return current
    if current and current[0].self_signed and wanted.owner.matches(current[0]) and current[0].not_after > time.time():
        return current
    if not wanted.owner.names:
        raise HostError("`names` is needed to make a certificate or a request.")
    if not change.begin(f"self-sign a certificate for {', '.join(wanted.owner.names)}"):
        change.show(wanted.paths.certificate, "", f"(self-signed for {', '.join(wanted.owner.names)})\n")
        return []
    return [issue.self_signed(wanted.owner, public, wanted.declared["days"], key.sign)]


def _request(change: Change, wanted: Wanted, key: Key, public: PublicKey, chain: List[Certificate]) -> None:
    """A request is on file exactly as long as a CA's answer is needed."""
    names = wanted.owner.names
    answered = (
        bool(chain) and (wanted.supplied or not chain[0].self_signed) and not chain_checks.uncovered(chain[0], names)
    )
    from_ca = wanted.declared["issuer"] == "ca" or (bool(chain) and not chain[0].self_signed)
    if answered or not from_ca or not names:
        change.write_file(wanted.paths.request, None)
        return
    on_file = [certificates.parse_request(found) for found in _requests_in(wanted.paths.request)]
    if on_file and on_file[0].public_key == public and wanted.owner.matches(on_file[0]):
        change.repair_file(wanted.paths.request, disk.owned(b""))
        return
    if change.begin(f"make a request for {', '.join(names)}"):
        request = issue.request(wanted.owner, public, key.sign)
        change.write_own(wanted.paths.request, request)


def _requests_in(path: str) -> List[bytes]:
    return der.from_pem("CERTIFICATE REQUEST", disk.read_text(path) or "")
