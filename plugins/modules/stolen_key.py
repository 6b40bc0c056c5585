#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: stolen_key
short_description: Destroy stolen keys that have been replaced, and list their copies
version_added: 1.2.0
description:
  - Internal. Used by the playbook C(replace_key). A key is destroyed only with C(destroy_keys) in C(zlinux_allow), once
    every endpoint has been seen to serve its replacement.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.keys.certificates
options:
  stolen_keys:
    description: The SHA-256 fingerprints of the keys.
    type: list
    elements: str
    default: []
  served:
    description: Those of them that a port may still serve. They are not destroyed.
    type: list
    elements: str
    default: []
  revoked:
    description: The fingerprints of certificates to record as revoked. The task then does nothing else.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: List the copies of a key
  zlinux.crypto.stolen_key:
    certificates: "{{ lookup('zlinux.crypto.resolved', 'renewals') }}"
    stolen_keys: ["{{ fingerprint }}"]
"""

RETURN = r"""
stolen:
  description: By key, the certificates that are C(waiting) to leave it, those that are C(unrevoked), and its C(copies).
  returned: success
  type: dict
"""

from ..module_utils._jobs import entry
from ..module_utils._stack import replacement


def main() -> None:
    entry.run_change(replacement.OPTIONS, replacement.converge)


if __name__ == "__main__":
    main()
