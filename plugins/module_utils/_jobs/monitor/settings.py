# SPDX-License-Identifier: GPL-3.0-or-later
"""What the monitor knows of the inventory. It holds no secret."""

from typing import Optional

from ..._base.shapes import Record
from ..._keys.certificates import installed
from ..._keys.pkcs11 import discovery
from ..._ledger import ownership, records
from ..._proof import probe

PATH = ownership.CONFIGURATION + "/monitor.json"
SHORTEST_INTERVAL = 60
METRICS_FILE = "zlinux_crypto.prom"
OPTIONS: Record = {
    "endpoints": {"type": "list", "elements": "dict", "default": [], "options": probe.ENDPOINT_OPTIONS},
    **discovery.REFERENCE_LIST_OPTIONS,
    **installed.OPTIONS,
    "cards_kept_offline": {"type": "list", "elements": "str", "default": []},
    "master_key_group": {"type": "str", "no_log": False},
    "expiry_days": {"type": "int"},
    "logged_errors": {"type": "dict", "default": {}},
    "interval": {"type": "int", "default": 300},
}


def load() -> Optional[Record]:
    """With the path of the `metrics`."""
    return records.load(PATH)
