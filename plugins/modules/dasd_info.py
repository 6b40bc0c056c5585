#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: dasd_info
short_description: Read the online DASD volumes and their aliases
version_added: 0.1.0
author: zlinux.crypto maintainers (!UNKNOWN)
description: From sysfs.
extends_documentation_fragment:
  - zlinux.crypto.common
  - zlinux.crypto.common.query
"""

EXAMPLES = r"""
- name: Read the online DASD volumes and their aliases
  zlinux.crypto.dasd_info:
  register: found
"""

RETURN = r"""
devices:
  description: Each with its C(id), C(uid), whether it is an C(alias), and else its C(aliases).
  returned: success
  type: list
hardware:
  description: The C(architecture), whether it is C(ibm_z), its Crypto Express C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ..module_utils._jobs import entry
from ..module_utils._stack.channel import dasd


def main() -> None:
    entry.run_query({}, lambda _options: dict(dasd.describe()))


if __name__ == "__main__":
    main()
