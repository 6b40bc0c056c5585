# SPDX-License-Identifier: GPL-3.0-or-later
"""What can be told of Db2's instances without a call to Db2."""

import ctypes
import re
from typing import Iterator, List, Optional, Tuple

from ..._base.facts import Db2
from ..._ledger import records
from ..._system import accounts, processes


def engine(owner: str) -> Optional[str]:
    """Tells one start of the instance from the next. None while it is stopped."""
    uid = accounts.ids(owner)[0]
    return next((f"{process.pid} {process.started}" for user, process in _engines() if user == uid), None)


def owners() -> List[str]:
    """The owners of the running instances. Their watchdogs, named db2syscr, are root's."""
    return sorted({accounts.user_name(uid) for uid, process in _engines() if process.name != "db2syscr"})


def _engines() -> Iterator[Tuple[int, processes.Process]]:
    for process in (each for each in processes.running() if each.name.startswith("db2sysc")):
        for uid in re.findall(r"\nUid:\t(\d+)", processes.read(process.pid, "status")):
            yield int(uid), process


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
