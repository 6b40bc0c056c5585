#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: lease
short_description: Release this run's lease on the host
description:
  - A run takes a lease (a lock) with its first change to a host, and other runs wait for it. End a play of your
    own with this module. The collection's playbooks release the lease themselves.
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

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import release as step


def main() -> None:
    entry.run_change(step.OPTIONS, step.converge, step.REPAIRS)


if __name__ == "__main__":
    main()
