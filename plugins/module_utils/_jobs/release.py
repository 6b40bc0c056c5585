# SPDX-License-Identifier: GPL-3.0-or-later
"""The step `lease`: pruning the host's history, and releasing the host for other runs."""

from .._base.shapes import Record
from .._ledger import lease
from .._ledger.changes import Change
from .rollback import pruning

OPTIONS: Record = {"keep_runs": {"type": "int", "default": pruning.RUNS_KEPT}}
# A repair is a change, and would take the lease again.
REPAIRS = False


def converge(change: Change, options: Record) -> Record:
    if not change.check_mode and lease.is_held_by(change.run):
        pruning.prune(options["keep_runs"])
        lease.release(change.run)
    return {}
