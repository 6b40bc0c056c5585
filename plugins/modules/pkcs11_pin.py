#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: pkcs11_pin
short_description: Change or unlock a token's PINs, together with its services
description:
  - Stops the services that hold the user PIN, sets the SO and user PINs, proves them from a new process, rewrites every
    PIN file, and starts and probes the services. If one fails, the token and the services get the earlier PINs back.
  - After a kill at any point the next call carries on. It refuses while a process that is no service of the collection
    has the token's library loaded.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.keys.tokens
options:
  unlock:
    description:
      - Has the security officer set the user PIN, if that is locked, has failed logins against it, or is not the one
        given. The keys stay.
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

import functools

from ..module_utils._jobs import entry
from ..module_utils._jobs.products import PIN_STORES
from ..module_utils._keys.pkcs11 import discovery
from ..module_utils._stack import rotation

OPTIONS = {**discovery.LIST_OPTIONS, **entry.CONSENT_OPTIONS, "unlock": {"type": "bool", "default": False}}


def main() -> None:
    entry.run_change(OPTIONS, functools.partial(rotation.converge, stores=PIN_STORES))


if __name__ == "__main__":
    main()
