#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: icastats_info
short_description: Read libica's counters
description:
  - Reads the counters of all users, or only the current user's without root. It never resets them.
  - A count of zero does not mean that the work ran in software. OpenSSL and the kernel can use the hardware without
    libica.
  - The module does not fail on a host without libica.
extends_documentation_fragment:
  - zlinux.crypto.common.query
"""

EXAMPLES = r"""
- name: Read the counters
  zlinux.crypto.icastats_info:
  register: counted
"""

RETURN = r"""
available:
  description: Whether libica's tools are available.
  returned: success
  type: bool
reason:
  description: Why libica's tools are not available, or null.
  returned: success
  type: str
users:
  description: The users, each with its C(name), and its C(functions) with their C(hardware) and C(software) counts.
  returned: success
  type: list
  elements: dict
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import libica
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import crypto_facts, query


def read(_options: Record) -> Record:
    reason = crypto_facts.why_no_libica()
    return {"available": not reason, "reason": reason, "users": [] if reason else libica.counters()}


def main() -> None:
    query.run({}, read)


if __name__ == "__main__":
    main()
