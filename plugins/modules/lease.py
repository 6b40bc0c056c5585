#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: lease
short_description: Release this run's lease on the host
description:
  - Internal. A run takes a lease (a lock) with its first change to a host, and other runs wait for it. The collection's
    playbooks end with this module.
  - If it is not released, the lease expires after C(zlinux_lease_seconds). The next run from the same controller can
    take it over at once.
  - It also prunes the journal and the token backups.
extends_documentation_fragment:
  - zlinux.crypto.common.change
options:
  keep_runs:
    description:
      - How many runs can be rolled back individually. Older runs are merged into one entry, which rolls back to before
        the first run.
      - If not given, the variable C(zlinux_journal_keep) is used.
    type: int
    default: 50
"""

EXAMPLES = r"""
- name: Let other controllers change the host
  zlinux.crypto.lease:
"""

RETURN = ""

from ..module_utils._jobs import entry
from ..module_utils._jobs.rollback import pruning
from ..module_utils._ledger import lease
from ..module_utils._ledger.changes import Change


def release(change: Change, options: entry.Options) -> entry.Options:
    if not change.check_mode:
        if lease.is_held_by(change.run):
            pruning.prune(options["keep_runs"])
        lease.release(change.run)
    return {}


def main() -> None:
    entry.run_change({"keep_runs": {"type": "int", "default": pruning.RUNS_KEPT}}, release, repairs=False)


if __name__ == "__main__":
    main()
