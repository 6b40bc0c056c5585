# SPDX-License-Identifier: GPL-3.0-or-later
"""Which keys zlinux_replace_keys means in a fleet, and who still needs their certificates."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import life
from ...module_utils._base.x509.certificates import Certificate
from .. import _notes, _this_run
from .._errors import InputError
from .._issuance import sharing

FINGERPRINT = re.compile(r"[0-9a-f]{12,64}")


def named_by(
    words: list[str], name: str, leaf: Certificate | None, history: life.History, keys: list[str | None]
) -> dict[str, list[str]]:
    """For each word that is this certificate's name, or starts the fingerprint of one of its keys: the keys meant."""
    known = list(dict.fromkeys(filter(None, keys)))
    found = {}
    for word in words:
        start = word.strip().replace(":", "").lower()
        if word.strip() == name and leaf:
            found[word] = [key for key in life.keys_named(leaf, history) if key in known]
        elif FINGERPRINT.fullmatch(start) and any(key.startswith(start) for key in known):
            found[word] = [key for key in known if key.startswith(start)]
    return found


def of_run(words: list[str], host: str) -> list[str]:
    """The keys that any host has named. A host that could not be read at the start adds its own."""
    first = _this_run.once("hosts-read-first", _notes.KEYS.hosts)
    named, own = _this_run.once("stolen-keys", lambda: _named(first)), _named([] if host in first else [host])
    for word in (each for each in words if each not in named and each not in own):
        raise InputError(
            f"zlinux_replace_keys: no host that answered has an installed certificate {word!r}, or a key with that "
            "fingerprint. Nothing was changed."
        )
    if not (named or own):
        raise InputError("Name the certificate whose key was stolen, as in -e zlinux_replace_keys=www.")
    return sorted({key for each in (named, own) for keys in each.values() for key in keys})


def still_needed_by(key: str, own: Record, task_vars: Mapping[str, Any]) -> list[str]:
    """Why the key's certificates must not be revoked yet. `own` is this host's declaration of one of them."""
    examined = set(_notes.KEYS.hosts())
    reasons = [each for host in sorted(examined) for each in _uses(host, key)]
    unexamined = (host for host in task_vars["groups"]["all"] if host not in examined)
    for host, theirs in sharing.declared_by(task_vars, unexamined):
        is_alike = theirs.get("import_key") and theirs["name"] == own["name"]
        is_same_file = theirs.get("import_key") and theirs["import_key"] == own["import_key"]
        if is_alike or is_same_file or theirs["names"] & set(own["names"]):
            reasons.append(f"{host} may have the key too, and was outside --limit or did not answer")
    return list(dict.fromkeys(reasons))


def still_serving(host: str, key: str) -> list[Record]:
    """The listeners that a handshake has found with the key, once none of the host's certificates waits to leave it."""
    theft = _notes.THEFT.get(host)
    if not theft or (theft.remains or {}).get(key, {}).get("waiting"):
        return []
    return [each for each in theft.listeners or [] if each["key"] == key]


def _named(hosts: list[str]) -> dict[str, list[str]]:
    """A name does not mean a key that one of the hosts got as a replacement, though another has only imported it."""
    every = [each for host in hosts for each in _notes.certificates_of(host)]
    replacements = {each["key"] for each in every if each["is_replacement"]}
    found: dict[str, list[str]] = {}
    for each in every:
        for word, keys in each["named"].items():
            spared = replacements if word.strip() == each["name"] and not each["is_replacement"] else set()
            found[word] = sorted({*found.get(word, ()), *(set(keys) - spared)})
    return found


def _uses(host: str, key: str) -> Iterator[str]:
    held, theft, result = _notes.KEYS.get(host), _notes.THEFT.get(host), _notes.RESULT.get(host)
    if theft and theft.remains is not None:
        waiting = theft.remains.get(key, {}).get("waiting", [])
    else:
        waiting = [each["name"] for each in _notes.certificates_of(host) if each["key"] == key and each["is_installed"]]
    yield from (f"{host} has not finished replacing the key of {name}" for name in waiting)
    if not theft or theft.listeners is None:
        yield f"not all ports of {host} were probed"
    yield from (f"{each['place']} on {host} still serves it" for each in still_serving(host, key))
    if held and held.has_other_endpoints and not (result and result["machine"]):
        yield f"the zlinux_endpoints of {host} were not verified"
    for endpoint in result["endpoints"] if result else []:
        if (endpoint["certificate"] or {}).get("key_fingerprint") == key:
            yield f"{endpoint['name']} on {host} still serves it"
