# SPDX-License-Identifier: GPL-3.0-or-later
"""Which services the collection manages: their owners, traits, files, endpoints, tokens and PIN files."""

from typing import Dict, List, Optional, Set, cast

from .._base.shapes import Record
from .._base.stored import Service, Share, Traits
from . import records

# The owner of a task that names none.
USER = "user"
PLAIN: Traits = {
    "role": None,
    "consent": "restart_services",
    "library": "OpenSSL",
    "start_seconds": 120,
    "warm_up_seconds": 0,
    "check_logs_in": False,
    "key_store": False,
    "reloads": False,
}
_HTTPD: Traits = {**PLAIN, "start_seconds": 15, "reloads": True}
_JVM: Traits = {**PLAIN, "library": "JSSE", "key_store": True}
_SERVER: Traits = {**_JVM, "consent": "restart_application_servers", "warm_up_seconds": 30}
# The entries of 1.0.0 have no traits, and name their product.
TRAITS_OF_1_0: Dict[str, Traits] = {
    "java": _JVM,
    "liberty": _SERVER,
    "websphere": _SERVER,
    "ihs": {**_JVM, "library": "GSKit"},
}
# Nor do those entries name an owner. A path with one of these in it shows that a role made them.
ROLE_FILES_OF_1_0 = {
    "ibmca": ("/zlinux-crypto/ibmca/",),
    "apache": ("/zlinux-crypto/apache/", "/zlinux-crypto.conf"),
    "ihs": ("/zlinux-crypto/ihs/",),
    "liberty": ("/zlinux-crypto.xml",),
    "java_security": ("/zlinux-crypto/java/", "/zlinux-crypto-java.conf"),
}


def path(unit: str) -> str:
    return records.path("services", unit + ".json")


def upgraded(stored: Record) -> Service:
    if "traits" in stored:
        return cast(Service, {**stored, "traits": {**PLAIN, **stored["traits"]}})
    files = " ".join(stored["files"])
    marked = (role for role, marks in ROLE_FILES_OF_1_0.items() if any(mark in files for mark in marks))
    role = "websphere" if "websphere" in stored else next(marked, None)
    traits = _HTTPD if role == "apache" else TRAITS_OF_1_0.get(stored.get("product", ""), PLAIN)
    return cast(Service, {**stored, "owner": role or USER, "traits": {**traits, "role": role}})


def whole(entry: Service) -> Service:
    """With every owner's files, endpoints and tokens."""
    shares = [entry, *entry.get("others", {}).values()]
    return {
        **entry,
        "files": sorted({each for share in shares for each in share["files"]}),
        "endpoints": [each for share in shares for each in share["endpoints"]],
        "tokens": [each for share in shares for each in share["tokens"]],
    }


def joined(previous: Optional[Service], own: Service) -> Service:
    """The entry once `own` has replaced what its owner had. A role leads the entry, and else whoever came first."""
    if previous is None:
        return own
    others = dict(previous.get("others", {}))
    if own["owner"] != previous["owner"] and own["owner"] != own["traits"]["role"]:
        others[own["owner"]], own = _beside(own, previous), previous
    elif own["owner"] != previous["owner"] and not previous["traits"]["role"]:
        others[previous["owner"]] = _beside(previous, own)
    entry = own.copy()
    entry.pop("others", None)
    others = {owner: share for owner, share in others.items() if any(share.values())}
    return {**entry, "others": others} if others else entry


def _beside(guest: Share, lead: Share) -> Share:
    names = [each["name"] for each in lead["endpoints"]]
    return {
        "files": [each for each in guest["files"] if each not in lead["files"]],
        "endpoints": [each for each in guest["endpoints"] if each["name"] not in names],
        "tokens": [each for each in guest["tokens"] if each not in lead["tokens"]],
    }


def stored(unit: str) -> Optional[Service]:
    found = records.load(path(unit))
    return upgraded(found) if found else None


def service(unit: str) -> Optional[Service]:
    found = stored(unit)
    return found and whole(found)


def services() -> List[Service]:
    return [whole(upgraded(each)) for each in records.load_all("services")]


def consent_to_restart(unit: str) -> str:
    entry = stored(unit)
    return (entry["traits"] if entry else PLAIN)["consent"]


def certificates_of(entry: Service) -> Set[str]:
    return set(filter(None, [entry.get("fingerprint"), *(each["fingerprint"] for each in entry["endpoints"])]))


def role_files(entry: Service) -> List[str]:
    """Those that its role renders, and the files of others in which it has lines."""
    guests = {each for share in entry.get("others", {}).values() for each in share["files"]}
    edited = {each for site in entry.get("adopted", {}).values() for each in site["edited"]}
    return sorted(set(entry["files"]) - guests | edited) if entry["traits"]["role"] else []


def token_users(token_id: str) -> List[Service]:
    return [entry for entry in services() if any(used["id"] == token_id for used in entry["tokens"])]


def consumers(library: str) -> List[str]:
    """The units that have a PKCS#11 library loaded."""
    return [entry["unit"] for entry in services() if any(used["library"] == library for used in entry["tokens"])]
