# SPDX-License-Identifier: GPL-3.0-or-later
"""Which services the collection manages: their files, endpoints, tokens and PIN files."""

from typing import List, Optional, Set

from .._base.shapes import Record
from . import records


def path(unit: str) -> str:
    return records.path("services", unit + ".json")


def service(unit: str) -> Optional[Record]:
    return records.load(path(unit))


def services() -> List[Record]:
    return records.load_all("services")


def certificates_of(entry: Record) -> Set[str]:
    """Their fingerprints. A service without a port names its certificate by itself."""
    return {each["fingerprint"] for each in [entry, *entry["endpoints"]] if each.get("fingerprint")}


def token_users(token_id: str) -> List[Record]:
    return [entry for entry in services() if any(used["id"] == token_id for used in entry["tokens"])]


def consumers(library: str) -> List[str]:
    """The units that have a PKCS#11 library loaded."""
    return [entry["unit"] for entry in services() if any(used["library"] == library for used in entry["tokens"])]
