#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: lszcrypt_info
short_description: List the Crypto Express cards and their queues
description:
  - Reports what C(lszcrypt -V) and C(lszcrypt -b) show. It reads sysfs, so it needs neither that tool nor root.
  - The module does not fail on a host without an AP bus.
extends_documentation_fragment:
  - zlinux.crypto.common.query
"""

EXAMPLES = r"""
- name: List the cards
  zlinux.crypto.lszcrypt_info:
  register: listed
"""

RETURN = r"""
available:
  description: Whether the host has an AP bus.
  returned: success
  type: bool
reason:
  description: Why the host has no AP bus, or null.
  returned: success
  type: str
bus:
  description: The AP bus's default C(domain), C(usage_domains), C(interrupts), polling settings and masks.
  returned: success
  type: dict
cards:
  description:
    - The cards, each with its C(id), C(type), C(mode), C(status), C(request_count), C(pending), C(waiting) and
      C(queues).
  returned: success
  type: list
  elements: dict
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import ap, mainframe
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query


def read(_options: Record) -> Record:
    bus = ap.read_bus()
    missing = "There is no AP bus." if mainframe.is_ibm_z() else mainframe.why_not_ibm_z()
    return {"available": bool(bus), "reason": None if bus else missing, "bus": bus, "cards": ap.read_cards()}


def main() -> None:
    query.run({}, read)


if __name__ == "__main__":
    main()
