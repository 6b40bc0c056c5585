#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: rollout
short_description: Track a playbook's rollout across the hosts
description: Internal. Used by the collection's playbooks. Its options and results may change in any release.
extends_documentation_fragment:
  - zlinux.crypto.common.controller
options:
  step:
    description:
      - V(plan) checks the host's variables and decides what to run on it.
      - V(reach) connects, to see whether the host can be the canary.
      - V(foresee) reports whether the playbook, just run in check mode, would change the host.
      - V(finish) connects to roll back a failed host and to release the lease, and saves the host's outcome.
      - V(hook_failed) adds a failure of C(zlinux_after_host) to that outcome.
      - V(close) saves a result for each host that the rollout did not reach.
    type: str
    required: true
    choices: [plan, reach, foresee, finish, hook_failed, close]
"""

EXAMPLES = r"""
- name: Check the inventory
  zlinux.crypto.rollout:
    step: plan
"""

RETURN = r"""
outcome:
  description: V(changed), V(unchanged), V(restored), V(failed), V(unreachable), V(drifted) or V(in-sync).
  returned: for O(step=finish)
  type: str
"""
