# SPDX-License-Identifier: GPL-3.0-or-later
"""What the collection has set up on a host, to compare with what is declared."""

import glob
import os

from .._base.facts import Managed
from .._base.shapes import Record
from .._keys.certificates import installed, kept_files, sources
from .._ledger import records, registry

OPTIONS: Record = {}


def query(_options: Record) -> Record:
    return {"roles": sorted(filter(None, {entry["traits"]["role"] for entry in registry.services()}))}


def describe() -> Managed:
    files = [path for ending in ("crt", "csr", "key") for path in glob.glob(f"{installed.FOLDER}/*.{ending}")]
    return {
        "certificates": sorted({os.path.basename(path)[:-4] for path in files}),
        "tokens": sorted(path.split("/")[-2] for path in glob.glob(records.path("tokens", "*", "pins.json"))),
        "key_files": list({each["path"]: each for each in (*sources.remaining(), *kept_files.brought_back())}.values()),
        "removed_key_files": kept_files.describe(),
    }
