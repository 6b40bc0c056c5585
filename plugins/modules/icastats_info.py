#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: icastats_info
short_description: Read libica's counters
description:
  - Reads the counters of every user, or without root one's own, and resets none.
  - A zero does not mean software. OpenSSL and the kernel reach the hardware without libica.
  - A host without libica is a result, not a failure.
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
  description: Whether libica's tools are there to ask.
  returned: success
  type: bool
reason:
  description: Why not.
  returned: success
  type: str
users:
  description: Each with its C(name), and its C(functions) with their C(hardware) and C(software) counts.
  returned: success
  type: list
  elements: dict
hardware: {description: "C(architecture), C(ibm_z), C(cards) and C(libica_counters).", returned: success, type: dict}
"""

from ..module_utils._hardware import libica
from ..module_utils._jobs import crypto_facts, entry


def read(_options: entry.Options) -> entry.Options:
    reason = crypto_facts.why_no_libica()
    return {"available": not reason, "reason": reason, "users": [] if reason else libica.counters()}


def main() -> None:
    entry.run_query({}, read)


if __name__ == "__main__":
    main()
