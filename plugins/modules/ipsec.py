#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: ipsec
short_description: Let IPsec use CPACF
description:
  - Loads the kernel's CPACF modules, now and at boot, and writes a template with the ESP proposals that CPACF
    accelerates. Existing tunnels are not changed.
extends_documentation_fragment:
  - zlinux.crypto.common.change
options:
  daemon:
    description: The IPsec daemon for which to write a drop-in file. By default none is written.
    type: str
    choices: [strongswan, libreswan]
"""

EXAMPLES = r"""
- name: Write the proposals for strongSwan
  zlinux.crypto.ipsec:
    daemon: strongswan
"""

RETURN = r"""
modules:
  description: The modules that are loaded.
  returned: success
  type: list
proposals:
  description: The ESP proposals.
  returned: success
  type: list
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import ipsec as step


def main() -> None:
    entry.run_change(step.OPTIONS, step.converge)


if __name__ == "__main__":
    main()
