# SPDX-License-Identifier: GPL-3.0-or-later
"""Each host's keys, read before any host changes, for the decisions that concern several hosts."""

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import certificates, keys, life
from .. import _notes
from .._calls.action import Action
from .._errors import InputError
from .._step import Step
from . import stolen_keys


def read(action: Action, is_limited: bool) -> None:
    """Notes the host's keys. `is_limited` says that its ACME CA is Let's Encrypt."""
    inventory = action.inventory
    references = inventory.certificate_references(with_pin=False)
    answer = action.ask(Step("pkcs11_certificate_info", {"certificates": references})) if references else {}
    if answer.get("failed"):
        raise InputError(answer["msg"])
    words, found = inventory.setting("zlinux_replace_keys"), []
    for declared in (each for tool in (None, "gskit") for each in inventory.certificates(tool)):
        entry = _entry(declared, answer["certificates"][declared["name"]], words)
        found.append({**entry, "is_limited": is_limited and bool(declared.get("by_acme"))})
    _notes.KEYS.set(action.host, _notes.Keys(found, bool(inventory.foreign_endpoints())))


def _entry(declared: Record, held: Record, words: list[str]) -> Record:
    leaf, history = next(iter(certificates.from_pem(held["pem"] or "")), None), life.History(**held["history"])
    key = leaf.public_key.fingerprint if leaf else held["key"]["fingerprint"]
    earlier = [each for _certificate, each in history.used] + held["spare_keys"]
    is_covered = leaf and not leaf.self_signed and all(certificates.covers(leaf.names, it) for it in declared["names"])
    to_import = declared.get("import_pem")
    return {
        **{"name": declared["name"], "names": declared["names"] or (leaf.names if leaf else [])},
        **{"key": key, "earlier_keys": earlier, "is_installed": bool(leaf)},
        "import_key": to_import and keys.private_from_pem(to_import).public.fingerprint,
        "import_path": declared.get("import_path"),
        # An imported key may bring its certificate along.
        "needs_first": not is_covered and not (declared.get("import_path") and not leaf),
        "named": stolen_keys.named_by(words, declared["name"], leaf, history, [*earlier, key]),
        "is_replacement": key in history.replacements,
    }
