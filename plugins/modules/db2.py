#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: db2
short_description: Tune a Db2 instance and its databases
description:
  - This is a preview. It has been tested only against a stand-in for Db2. That covers the module's changes and
    rollback, but not Db2's syntax.
  - Reads the current settings and changes only those that differ, in a few Db2 calls. On a failure it restores the
    previous settings.
  - It refuses pinned buffer pools that overcommit memory, and logs that would not fit on their disk. It restarts the
    instance only if O(allow) has V(restart_databases).
  - It refuses a change to or from circular logging, and C(NEWLOGPATH), since they cannot be undone.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
options:
  instance:
    description: The user that owns the instance. The instance must be running.
    type: str
    required: true
  registry:
    description: Registry variables. An empty value deletes one.
    type: dict
    default: {}
  dbm:
    description: Parameters of the database manager. A value may be V(AUTOMATIC), or V(NULL) in quotes.
    type: dict
    default: {}
  databases:
    description:
      - The databases by name, each with any of C(config), C(buffer_pools) and C(autoconfigure).
      - A buffer pool's size is a number of pages, V(AUTOMATIC), or a size such as V(4GiB).
      - C(autoconfigure) takes the input keywords of Db2's AUTOCONFIGURE command, and C(apply) as V(none), V(db_only) or
        V(db_and_dbm). It runs before the explicit settings, and is applied again only if its inputs change.
    type: dict
    default: {}
  kernel_limits:
    description:
      - Whether to raise the kernel's IPC limits to Db2's minimums, now and at boot. No limit is lowered.
      - By default only those that neither C(/etc/sysctl.conf) nor C(/etc/sysctl.d) sets are raised.
    type: bool
"""

EXAMPLES = r"""
- name: Give the default pool 4 GiB
  zlinux.crypto.db2:
    instance: db2inst1
    databases:
      tradedb:
        buffer_pools: {ibmdefaultbp: 4GiB}
"""

RETURN = r"""
advice:
  description: What AUTOCONFIGURE recommends, by database.
  returned: success
  type: dict
changes:
  description: The explicit settings that differed.
  returned: success
  type: dict
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._services.db2 import converge as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
