# SPDX-License-Identifier: GPL-3.0-or-later
"""The changes that are refused: those with no way back, and those that exceed the machine's resources. No I/O."""

import re
from typing import List, Mapping

from ..._base.errors import HostError
from ..._base.shapes import Record
from . import values
from .plan import current_of, flat

ARCHIVE_METHODS = ("LOGARCHMETH1", "LOGARCHMETH2")
LOG_SETTINGS = ("LOGFILSIZ", "LOGPRIMARY", "LOGSECOND")
# What is left has to hold Db2's other heaps and Linux itself.
PINNABLE_SHARE = 0.9


def archives_logs(config: Mapping[str, str]) -> bool:
    return not all(values.same(name, config.get(name, "OFF"), "OFF") for name in ARCHIVE_METHODS)


def require_still_open(database: str, held: Mapping[str, str], changes: Mapping[str, str]) -> None:
    if archives_logs({**held, **changes}) and not archives_logs(held):
        raise HostError(
            f"{database} uses circular logging. With LOGARCHMETH1 or LOGARCHMETH2 on, Db2 would refuse every "
            "connection to it until a full backup. Make that change by hand, together with the backup."
        )


def require_reversible(state: Record, changes: Record) -> None:
    for database, own in changes["databases"].items():
        held, config = state["databases"][database]["config"], own["config"]
        require_still_open(database, held, config)
        if archives_logs(held) and not archives_logs({**held, **config}):
            raise HostError(
                f"Circular logging would end roll-forward recovery of {database}, and could not be undone without a "
                "full backup. Make that change by hand."
            )
        if "NEWLOGPATH" in config:
            raise HostError(
                f"NEWLOGPATH would move the logs of {database}, and no rollback moves them back. Set it by hand."
            )
    for _database, kind, name, value in flat(current_of(changes, state)):
        if kind != "registry" and not values.can_be_written(value):
            raise HostError(
                f"The present value of {name} could not be restored by a rollback: it is hidden, "
                "or has a double quote or a "
                "character outside ASCII. Change it by hand."
            )


def require_bearable(state: Record, steps: List[Record], memory: int, log_room: Mapping[str, int]) -> None:
    """`steps` are applied in order. `log_room` is what each database's log folder holds and has free, in bytes."""
    changed = {(database, kind, name): value for step in steps for database, kind, name, value in flat(step)}
    after = {**{(database, kind, name): value for database, kind, name, value in flat(state)}, **changed}
    pinned = after.get(("", "registry", "DB2_PINNED_BP")) or after.get(("", "registry", "global:DB2_PINNED_BP"), "")
    pools = sum(
        int(pages) * state["databases"][database]["page_sizes"][name]
        for (database, kind, name), pages in after.items()
        if kind == "buffer_pools" and pages.isdigit()
    )
    touched = any(kind == "buffer_pools" or name == "DB2_PINNED_BP" for _database, kind, name in changed)
    if touched and pinned.upper() in values.SYNONYMS[0] and pools > memory * PINNABLE_SHARE:
        raise HostError(
            f"With DB2_PINNED_BP the buffer pools would pin {pools >> 20} MiB, and the host has {memory >> 20} MiB. "
            f"Keep them under {PINNABLE_SHARE:.0%} of that. A size without a unit counts the pool's own pages."
        )
    for database, room in log_room.items():
        if any((database, "config", name) in changed for name in LOG_SETTINGS):
            size, primary, secondary = (_number(after[database, "config", name], name) for name in LOG_SETTINGS)
            needed = size * 4096 * (primary + max(secondary, 0))
            if needed > room:
                raise HostError(
                    f"The logs of {database} would take {needed >> 20} MiB, and have room for {room >> 20} MiB."
                )


def _number(value: str, name: str) -> int:
    if not re.fullmatch(r"-?\d+", value):
        raise HostError(f"{name} must be a number, not {value}.")
    return int(value)
