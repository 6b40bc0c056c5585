#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: ibmca
short_description: Send OpenSSL's RSA to the cards through ibmca, for some services or the whole system
description:
  - Writes an OpenSSL configuration that extends the system's, and tests it with real signatures before using it.
  - A system-wide change must be confirmed by a new SSH login, which the action plugin makes. If that login fails, the
    host restores the previous file automatically.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.common.ibmca_choice
options:
  services:
    description:
      - The services that load ibmca. A service that is no longer listed goes back to plain OpenSSL.
      - If not given, no service is changed.
    type: list
    elements: dict
    suboptions:
      unit:
        description: The systemd service.
        type: str
        required: true
      port:
        description:
          - A TLS port that must complete handshakes after the change. Without it, the module only checks that the unit
            is running.
        type: int
      host:
        description: The address of that port.
        type: str
        default: localhost
      user:
        description: The service's account, which is added to the group of C(/dev/z90crypt) where that is needed.
        type: str
  system_wide:
    description: Whether the system's C(openssl.cnf) loads ibmca. V(false) removes only what this module added.
    type: bool
  confirm_seconds:
    description: Seconds that the host waits for the new SSH login, from 20 to 3600.
    type: int
    default: 120
  trial:
    description:
      - Internal. Confirms or rolls back a system-wide change that waits for the login. The action plugin sets it.
    type: str
    choices: [confirm, undo]
"""

EXAMPLES = r"""
- name: Let HAProxy sign on the cards
  zlinux.crypto.ibmca:
    services:
      - {unit: haproxy, port: 443, user: haproxy}
"""

RETURN = r"""
interface:
  description: V(provider) or V(engine). Null if ibmca would not help on this host, in which case it is not loaded.
  returned: success
  type: str
algorithms:
  description: The algorithms that ibmca handles.
  returned: success
  type: list
  elements: str
unconfirmed:
  description: Whether a system-wide change still waits for a login.
  returned: success
  type: bool
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list, elements: dict}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.ibmca import converge as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
