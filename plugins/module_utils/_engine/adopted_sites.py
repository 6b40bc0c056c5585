# SPDX-License-Identifier: GPL-3.0-or-later
"""What has become of a server's adopted sites, whose owners can change or remove them at any time."""

from typing import List, Optional, Sequence

from .._base.configuration import Configuration, Site
from .._base.name_matching import find
from .._base.shapes import Record
from .._base.stored import Adopted, Service
from .._ledger import awaited
from .._ledger.ownership import CONFIGURATION


def endpoints(entry: Optional[Service]) -> List[Record]:
    """Those that have to serve also once they are given back, with any certificate."""
    if not entry:
        return []
    sites = [name for name, each in entry.get("adopted", {}).items() if not each.get("include_only")]
    theirs = (
        it for it in awaited.answering(entry) if it["name"] in sites or it["port"] in entry.get("their_ports", [])
    )
    return [{**_lenient(dict(each)), "traits": entry["traits"]} for each in theirs]


def still_there(given: Sequence[Record], configuration: Configuration) -> List[Record]:
    return [each for each in given if not _is_closed(each["port"], configuration)]


def as_restored(entry: Optional[Service], configuration: Configuration) -> List[Record]:
    """The entry's endpoints after an undo, which also brings back what the owner had changed before that run."""
    adopted, found = entry.get("adopted", {}) if entry else {}, []
    for each in map(dict, awaited.answering(entry)):
        record = adopted.get(str(each["name"]).partition("/")[0])
        if not (record and _is_closed(record["port"], configuration)):
            found.append(_lenient(each) if record and _has_drifted(record, configuration.sites) else each)
    return found


def _lenient(endpoint: Record) -> Record:
    return {**endpoint, "fingerprint": None, "algorithm": None}


def _is_closed(port: int, configuration: Configuration) -> bool:
    ports = [each["port"] for site in configuration.sites or [] for each in site["addresses"]]
    return configuration.sites is not None and not configuration.fault and not {port, None} & set(ports)


def _has_drifted(record: Adopted, sites: Optional[List[Site]]) -> bool:
    """It names none of our files, or is gone."""
    default = find({**record, "server_name": None}, sites or [])
    site = find(record, sites or []) or (default if default and not default["names"] else None)
    paths = [*site["snippets"], *(str(each["certificate"]) for each in site["pairs"])] if site else []
    return bool(sites) and not any(each.startswith(CONFIGURATION + "/") for each in paths)
