# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules about what stays on a host: key files that were imported, and what is managed and no longer declared."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...module_utils._base.facts import Facts
from ...module_utils._base.shapes import Record
from ...module_utils._rules.catalogue import Finding, finding
from ...module_utils._rules.host import is_declared_as
from .._declared.roles import OWN, Role


class Declared(NamedTuple):
    """Includes entries with `state: absent`, which are reported as pending until they are removed."""

    tokens: Sequence[Record]
    certificates: Sequence[Record]
    roles: Collection[str]


def check(facts: Facts, declared: Declared | None, service_roles: Mapping[str, Role]) -> Iterator[Finding]:
    if "services" not in facts:
        return
    for each in facts["services"]["managed"]["key_files"]:
        seen = f"The imported key is still in {each['path']}."
        if "brought_back" in each:
            seen = f"{each['path']} was removed, and brought back on {each['brought_back'][:10]}."
        yield finding("key-file-remains", each["certificate"], seen)
    for each in facts["services"]["managed"]["removed_key_files"]:
        seen = f"{each['path']} was removed on {each['removed'][:10]}. Its copy, {each['copy']}, "
        seen += f"{'was to be' if each['due'] else 'is'} kept until {each['until']}."
        yield finding("key-file-kept", each["certificate"], seen)
    if declared:
        yield from (finding("no-longer-declared", *each) for each in _undeclared(facts, declared, service_roles))


def _undeclared(facts: Facts, declared: Declared, service_roles: Mapping[str, Role]) -> Iterator[tuple[str, str]]:
    managed = facts["services"]["managed"]
    for service in facts["services"]["services"]:
        role, names = service["traits"]["role"], ", ".join(each["name"] for each in service["endpoints"])
        serves = f"{service['unit']} still serves {names or 'from managed files'}."
        if role and role in service_roles and role not in declared.roles:
            yield service["unit"], f"{service_roles[role].variable} declares nothing, and {serves}"
        elif role and role not in service_roles and role not in OWN:
            yield service["unit"], f"The role {role} is not in zlinux_roles, and {serves}"
    unknown = set(managed["certificates"]) - {each["name"] for each in declared.certificates}
    for name in sorted(unknown):
        yield name, f"The certificate {name} and its key are on the host, and not in zlinux_certificates."
    labels = {*unknown, *(each["label"] or each["name"] for each in declared.certificates)}
    for token in facts["pkcs11"]["tokens"] if "pkcs11" in facts else []:
        where = f"{token['type']} token {token['label']!r}"
        if token["id"] in managed["tokens"] and not any(is_declared_as(token, each) for each in declared.tokens):
            yield token["label"], f"The {where} is not in zlinux_tokens."
        for label in sorted({label.rpartition("~")[0] or label for label in token["keys"]} - labels):
            yield label, f"The key {label!r} in the {where} belongs to nothing in zlinux_certificates."
