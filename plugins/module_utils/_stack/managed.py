# SPDX-License-Identifier: GPL-3.0-or-later
"""What the collection has set up on a host, to compare with what is declared."""

import glob
import os
from typing import Iterator

from .._base.facts import Managed
from .._base.shapes import Record
from .._keys.certificates import history, installed, kept_files, sources, thefts, unserved_sources
from .._ledger import records, registry

OPTIONS: Record = {}


def query(_options: Record) -> Record:
    return {"roles": sorted(filter(None, {entry["traits"]["role"] for entry in registry.services()}))}


def describe() -> Managed:
    files = [path for ending in ("crt", "csr", "key") for path in glob.glob(f"{installed.FOLDER}/*.{ending}")]
    names = sorted({os.path.basename(path)[:-4] for path in files})
    return {
        "certificates": names,
        "tokens": sorted(path.split("/")[-2] for path in glob.glob(records.path("tokens", "*", "pins.json"))),
        "key_files": list({each["path"]: each for each in (*sources.remaining(), *kept_files.brought_back())}.values()),
        "removed_key_files": kept_files.describe(),
        "newer_in_sources": unserved_sources.describe(names),
        "stolen_keys_in_use": [each for name in names for each in _stolen_in_use(name)],
    }


def _stolen_in_use(name: str) -> Iterator[Record]:
    stolen = thefts.fingerprints()
    for leaf in installed.chain(name)[:1] if stolen else []:
        if leaf.public_key.fingerprint in stolen:
            revoked = history.is_revoked(name, leaf.fingerprint)
            yield {"certificate": name, "fingerprint": leaf.public_key.fingerprint, "revoked": revoked}
