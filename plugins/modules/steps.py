#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: steps
short_description: Run the steps of roles, several in one call to the host
version_added: 2.0.0
description:
  - Internal. The one task of most roles, and the main task of the playbooks that change hosts.
  - Set O(role) or O(work). The action plugin turns either into O(steps), and calls the host as often as they need.
  - The steps' options hold PINs. The module never logs or returns them.
extends_documentation_fragment:
  - zlinux.crypto.common.change
options:
  role:
    description: The one role to run.
    type: str
  work:
    description: The parts to run and what they need, as an earlier task has returned it.
    type: dict
  peers:
    description: For work that waits for them, the results of reading the certificates of trusted hosts.
    type: list
    elements: dict
  steps:
    description: The steps of one call. They run in order, up to one that fails or changes the libraries.
    type: list
    elements: dict
    suboptions:
      name: {description: The step's name., type: str, required: true}
      options: {description: Its options., type: dict, default: {}}
      only_after_change:
        description: Whether to skip it unless the step before it changed something.
        type: bool
        default: false
  baseline:
    description: The options with which to verify the host just before its first change.
    type: dict
  coming:
    description: In check mode, the certificates that the run's earlier calls would have installed.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Bring the aliases online
  zlinux.crypto.steps:
    role: dasd
"""

RETURN = r"""
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list, elements: dict}
rest:
  description: The work that is left, and what it C(waits_for). Empty if it is all done.
  returned: success, for O(work)
  type: dict
variables:
  description: The variables that the roles register, such as C(zlinux_apache_result).
  returned: success, for O(work)
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import batch

OF_THE_ACTION = {"role": {"type": "str"}, "work": {"type": "dict"}, "peers": {"type": "list", "elements": "dict"}}


def main() -> None:
    batch.main({**batch.OPTIONS, **OF_THE_ACTION})


if __name__ == "__main__":
    main()
