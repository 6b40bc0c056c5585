#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: pkcs11_token_info
short_description: Read the state of PKCS#11 tokens without logging in
description: Lists the tokens of openCryptoki and SoftHSM2, and resolves declared tokens to a library, slot and URI.
extends_documentation_fragment:
  - zlinux.crypto.common.query
  - zlinux.crypto.keys.token_references
options:
  tokens:
    description: Tokens to resolve.
    type: list
    elements: dict
    default: []
"""

EXAMPLES = r"""
- name: Find the ICA token's slot
  zlinux.crypto.pkcs11_token_info:
    tokens: [{name: main, type: ica}]
  register: found
"""

RETURN = r"""
tokens:
  description:
    - Every token with its C(type), C(library), C(slot), C(label), C(uri), C(flags), C(keys) and C(condition).
    - The condition is V(new), V(partial), V(ready) or V(locked).
  returned: success
  type: list
  elements: dict
problems:
  description: The errors of libraries whose tokens could not be listed.
  returned: success
  type: list
  elements: str
resolved:
  description: By name, each of O(tokens). One that cannot be used has the condition V(absent) or V(damaged), and a
    C(problem).
  returned: success
  type: dict
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import discovery

OPTIONS = discovery.REFERENCE_LIST_OPTIONS


def read(options: Record) -> Record:
    resolved = {declared["name"]: discovery.describe(declared) for declared in options["tokens"]}
    return {**discovery.describe_all(), "resolved": resolved}


def main() -> None:
    query.run(OPTIONS, read)


if __name__ == "__main__":
    main()
