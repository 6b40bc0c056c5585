#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: qeth_info
short_description: Read the OSA and HiperSockets devices
description: Reads the qeth devices and their settings from sysfs.
extends_documentation_fragment:
  - zlinux.crypto.common.query
"""

EXAMPLES = r"""
- name: Read the OSA and HiperSockets devices
  zlinux.crypto.qeth_info:
  register: found
"""

RETURN = r"""
qeth:
  description:
    - The C(devices) with their settings, C(counters) and C(networks), the C(advised_buffers), and C(ineffective_rules).
  returned: success
  type: dict
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.channel import qeth_state


def main() -> None:
    query.run({}, lambda _options: {"qeth": qeth_state.describe()})


if __name__ == "__main__":
    main()
