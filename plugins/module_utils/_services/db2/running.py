# SPDX-License-Identifier: GPL-3.0-or-later
"""What can be told of Db2's instances without a call to Db2."""

import ctypes
from typing import Optional

from ..._base.facts import Db2
from ..._ledger import records
from ..._system import accounts, processes


def engine(owner: str) -> Optional[str]:
    """Tells one start of the instance from the next. None while it is stopped."""
    uid = accounts.ids(owner)[0]
    for process in processes.running():
        if process.name.startswith("db2sysc") and f"\nUid:\t{uid}\t" in processes.read(process.pid, "status"):
            return f"{process.pid} {process.started}"
    return None


def describe_managed() -> Db2:
    owners = [record["instance"] for record in records.load_all("db2")]
    return {
        "instances": [{"name": owner, "running": engine(owner) is not None} for owner in owners],
        "has_libaio": _loads("libaio.so.1") if owners else None,
    }


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
