#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: pkcs11_token
short_description: Set up or adopt PKCS#11 tokens
description:
  - Initialises each token, sets its SO PIN and user PIN, and verifies the user PIN with a login. It resumes an
    interrupted set-up, and adopts a token that was set up by hand.
  - A token is initialised only if its flags and its folder both say that it is new. Nothing is ever erased.
  - A run with nothing to change does not log in to any token. A rejected PIN is never tried again.
  - The types V(cca) and V(ep11) use the same code as the others, but have not been tested on real cards. V(cca) has run
    on simulated cards, and V(ep11) only in unit tests.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.keys.new_tokens
"""

EXAMPLES = r"""
- name: Set up the ICA token
  zlinux.crypto.pkcs11_token:
    tokens:
      - name: main
        type: ica
        user_pin: "{{ vault_user_pin }}"
        so_pin: "{{ vault_so_pin }}"
"""

RETURN = r"""
tokens:
  description: By name, each token's C(library), C(slot), C(label), C(uri), C(flags) and C(condition).
  returned: success
  type: dict
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import setup as step


def main() -> None:
    entry.run_change(step.OPTIONS, step.converge)


if __name__ == "__main__":
    main()
