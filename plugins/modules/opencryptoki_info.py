#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: opencryptoki_info
short_description: Read the state of openCryptoki
description: Reports the daemon, the group and the slots, and explains each configured slot that shows no token.
extends_documentation_fragment:
  - zlinux.crypto.common.query
"""

EXAMPLES = r"""
- name: Find out why the ICA token is missing
  zlinux.crypto.opencryptoki_info:
  register: stack
"""

RETURN = r"""
opencryptoki:
  description: The state of openCryptoki.
  returned: success
  type: dict
  contains:
    installed:
      description: Whether its PKCS#11 library exists.
      type: bool
    library:
      description: That library's path.
      type: str
    daemon:
      description: Whether pkcsslotd is C(active) and C(enabled).
      type: dict
    members:
      description: The users listed in the group C(pkcs11).
      type: list
      elements: str
    statistics:
      description: Whether C(pkcsstats) exists and counting is on.
      type: bool
    slots:
      description: Each slot with its C(token), or the C(problem) that explains why it shows none.
      type: list
      elements: dict
    problem:
      description: Why the slots could not be read, or null.
      type: str
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import slots


def main() -> None:
    query.run({}, lambda _options: {"opencryptoki": slots.describe()})


if __name__ == "__main__":
    main()
