#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: rollout
short_description: Track a playbook's rollout across the hosts
description: Internal. Used by the collection's playbooks. Its options and results may change in any release.
author: zlinux.crypto maintainers (!UNKNOWN)
options:
  phase:
    description:
      - V(plan) checks the host's variables and decides what to run on it.
      - V(reach) connects, to see whether the host can be the canary.
      - V(predict) reports whether the playbook, just run in check mode, would change the host.
      - V(record_failure) saves the failure that a C(rescue) has caught as the host's result.
      - V(finish) rolls back a failed host, releases the lease, and saves the host's outcome.
      - V(hook_failed) adds a failure of C(zlinux_after_host) to that outcome.
      - V(print) prints O(text).
    type: str
    required: true
    choices: [plan, reach, predict, record_failure, finish, hook_failed, print]
  text:
    description: For V(print), the report's table.
    type: str
  has_after_hook:
    description: For V(finish), whether C(zlinux_after_host) needs to know if the host serves.
    type: bool
"""

EXAMPLES = r"""
- name: Check the inventory
  zlinux.crypto.rollout:
    phase: plan
"""

RETURN = r"""
work:
  description: The host's work, for M(zlinux.crypto.steps).
  returned: for O(phase=plan)
  type: dict
outcome:
  description: V(changed), V(unchanged), V(restored), V(failed), V(unreachable), V(drifted) or V(in-sync).
  returned: for O(phase=finish)
  type: str
"""
