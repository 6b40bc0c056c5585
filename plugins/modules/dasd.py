#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: dasd
short_description: Bring PAV and HyperPAV aliases online, now and at every boot
description: Removes the aliases from C(cio_ignore) first. It never formats a volume or takes a base device offline.
extends_documentation_fragment:
  - zlinux.crypto.common.change
options:
  aliases:
    description: Bus ids, or ranges such as V(0.0.71fa-0.0.71fd). Put an id in quotes if YAML would read it as a number.
    type: list
    elements: raw
    required: true
"""

EXAMPLES = r"""
- name: Bring four aliases online
  zlinux.crypto.dasd:
    aliases: [0.0.71fa-0.0.71fd]
"""

RETURN = r"""
devices:
  description: The online devices, as M(zlinux.crypto.dasd_info) returns them.
  returned: success
  type: list
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.channel import dasd as step


def main() -> None:
    entry.run_change(step.OPTIONS, step.converge)


if __name__ == "__main__":
    main()
