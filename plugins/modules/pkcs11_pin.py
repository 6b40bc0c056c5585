#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: pkcs11_pin
short_description: Change or unlock a token's PINs, and update the services that use them
description:
  - Stops the services that use the user PIN, sets the SO and user PINs, and verifies them from a new process. Then
    rewrites every PIN file, and starts and checks the services. If a service fails, the previous PINs are restored in
    the token and the services.
  - If it is interrupted at any point, the next call resumes the change. It refuses to run while an unmanaged process
    has the token's library loaded.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.keys.tokens
options:
  unlock:
    description:
      - Whether to reset the user PIN with the SO PIN, if the user PIN is locked, has failed login attempts, or differs
        from the given one. The keys are kept.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Give each token the PINs of the inventory
  zlinux.crypto.pkcs11_pin:
    tokens: "{{ lookup('zlinux.crypto.resolved', 'tokens_to_rotate') }}"
"""

RETURN = r"""
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import pin_change as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
