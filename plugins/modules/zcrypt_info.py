#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: zcrypt_info
short_description: Read the state of the zcrypt driver
description:
  - Reports the AP bus, the device, the queues of KVM guests, and the settings that are stored for the next boot.
extends_documentation_fragment:
  - zlinux.crypto.common.query
"""

EXAMPLES = r"""
- name: See what the next boot will set
  zlinux.crypto.zcrypt_info:
  register: driver
"""

RETURN = r"""
zcrypt:
  description:
    - Whether the driver is C(available), or the C(reason) why not.
    - Its C(bus), C(unloaded_modules), C(device), C(guest_queues), the C(stored) settings, and the services that were
      C(started_before_card).
  returned: success
  type: dict
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import crypto_facts, query


def main() -> None:
    query.run({}, lambda _options: {"zcrypt": crypto_facts.zcrypt_state()})


if __name__ == "__main__":
    main()
