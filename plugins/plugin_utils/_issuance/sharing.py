# SPDX-License-Identifier: GPL-3.0-or-later
"""Hosts behind one name: who they are, and whether Let's Encrypt would issue a certificate to each."""

import contextlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from ansible.errors import AnsibleError

from ...module_utils._base.shapes import Record
from .. import _notes, _this_run
from .._errors import InputError
from .._inventory import issuers
from .._inventory.resolver import Inventory

WEEKLY_LIMIT = 5
ADVICE = (
    "Let the hosts share one key: make it with `openssl genpkey`, encrypt it with Ansible Vault, and name it in the "
    f"certificate's `import_key`. One order then serves them all. Or use --limit, for {WEEKLY_LIMIT} keys a week."
)


def declared_by(task_vars: Mapping[str, Any], hosts: Iterable[str]) -> Iterator[tuple[str, Record]]:
    """Other hosts' certificates, unchecked: each host's own run reports its mistakes."""
    for host in hosts:
        found = []
        with contextlib.suppress(AnsibleError, AttributeError, TypeError):
            for name, each in (task_vars["hostvars"][host].get("zlinux_certificates") or {}).items():
                given = (each or {}).get("names") or []
                names = {str(it).strip().lower() for it in ([given] if isinstance(given, str) else given)}
                found += [{**each, "name": name, "names": names}] if each and each.get("state") != "absent" else []
        yield from ((host, each) for each in found)


def may_exceed_limit(task_vars: Mapping[str, Any], inventory: Inventory) -> bool:
    """Whether one of the host's sets of names is declared more often in this run than Let's Encrypt issues for it."""
    own = [_key(each["names"]) for each in inventory.issued_in_run().values() if each["issuer"] == "acme"]
    if not own:
        return False

    def count() -> dict[str, int]:
        every = declared_by(task_vars, task_vars["ansible_play_hosts_all"])
        return Counter(_key(each["names"]) for _host, each in every if each.get("issuer") == "acme")

    def is_lets_encrypt() -> bool:
        from . import authority  # the library is slow to load, and most runs need none

        return bool(authority.advice(settings, lambda ca: ca.is_lets_encrypt))

    settings, counts = issuers.acme(inventory), _this_run.once("sets-of-names", count)
    is_crowded = any(counts.get(each, 0) > WEEKLY_LIMIT for each in own)
    return is_crowded and bool(_this_run.once(f"limits-of-{settings.directory}", is_lets_encrypt))


def require_within_limit(host: str, stolen: Collection[str] = ()) -> None:
    """From what the run has read of its hosts. A renewal is exempt from the limit, and is not counted."""
    own = {names for names, _key in _counted_orders(host, stolen)}
    orders = {each for other in (_notes.KEYS.hosts() if own else ()) for each in _counted_orders(other, stolen)}
    for names, count in Counter(names for names, _key in orders).items():
        if names in own and count > WEEKLY_LIMIT:
            raise InputError(
                f"This run would order {count} certificates for {names}, and Let's Encrypt issues {WEEKLY_LIMIT} a "
                f"week for the same names. Nothing was ordered. {ADVICE}"
            )


def _counted_orders(host: str, stolen: Collection[str]) -> Iterator[tuple[str, str]]:
    """The names of each, and what tells its key from the others."""
    for each in (it for it in _notes.certificates_of(host) if it["is_limited"]):
        own_key = f"a new key for {each['name']} on {host}"
        if each["key"] in stolen:
            is_new = each["import_key"] not in (*stolen, *each["earlier_keys"])
            yield _key(each["names"]), (is_new and each["import_key"]) or own_key
        elif each["needs_first"]:
            yield _key(each["names"]), each["key"] or each["import_key"] or each["import_path"] or own_key


def _key(names: Iterable[str]) -> str:
    return ", ".join(sorted(names))
