#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: vse_info
short_description: Read the Linux side of the links to z/VSE peers
description: Reads the interface and MTU of the link to each peer for which M(zlinux.crypto.vse) wrote a deck.
extends_documentation_fragment:
  - zlinux.crypto.common.query
"""

EXAMPLES = r"""
- name: Read the Linux side of the links to z/VSE peers
  zlinux.crypto.vse_info:
  register: found
"""

RETURN = r"""
peers:
  description: The peers, each with its C(address), the C(deck_mtu), and this host's C(interface) and C(mtu).
  returned: success
  type: list
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._services.vse import decks


def main() -> None:
    query.run({}, lambda _options: dict(decks.describe()))


if __name__ == "__main__":
    main()
