#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: dasd_info
short_description: Read the online DASD volumes and their aliases
description: From sysfs.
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
  description: Each with its C(id), C(uid), whether it is an C(alias), and else its C(aliases).
  returned: success
  type: list
hardware: {description: "C(architecture), C(ibm_z), C(cards) and C(libica_counters).", returned: success, type: dict}
"""

from ..module_utils._jobs import entry
from ..module_utils._stack.channel import dasd


def main() -> None:
    entry.run_query({}, lambda _options: dict(dasd.describe()))


if __name__ == "__main__":
    main()
