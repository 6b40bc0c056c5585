#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: ipsec_info
short_description: See which driver serves each IPsec association
description: Reports the kernel driver of each security association, and whether it uses CPACF. It never reads a key.
extends_documentation_fragment:
  - zlinux.crypto.common.query
"""

EXAMPLES = r"""
- name: See which driver serves each IPsec association
  zlinux.crypto.ipsec_info:
  register: found
"""

RETURN = r"""
ipsec:
  description:
    - The accelerated C(proposals), and the C(associations), each with its C(algorithm), its C(drivers), and C(cpacf) as
      V(full), V(partial), V(none) or null.
  returned: success
  type: dict
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import ipsec


def main() -> None:
    query.run({}, lambda _options: {"ipsec": ipsec.describe()})


if __name__ == "__main__":
    main()
