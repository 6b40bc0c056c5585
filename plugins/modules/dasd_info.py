#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: dasd_info
short_description: Read the online DASD volumes and their aliases
description: Reads the online DASD devices from sysfs.
extends_documentation_fragment:
  - zlinux.crypto.common.query
"""

EXAMPLES = r"""
- name: Read the online DASD volumes and their aliases
  zlinux.crypto.dasd_info:
  register: found
"""

RETURN = r"""
devices:
  description:
    - The devices, each with its C(id), C(uid) and whether it is an C(alias). A base device also has its C(aliases).
  returned: success
  type: list
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.channel import dasd_state


def main() -> None:
    query.run({}, lambda _options: dict(dasd_state.describe()))


if __name__ == "__main__":
    main()
