#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: ibmca
short_description: Send OpenSSL's RSA to the cards through ibmca, for some services or the whole system
description:
  - Writes an OpenSSL configuration that extends the system's, and first tries it with real signatures.
  - A system-wide change has to be confirmed by a new SSH login, which the action plugin makes. Without that login the
    host puts the earlier file back by itself.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.common.ibmca_choice
options:
  services:
    description:
      - The services that load it. One that an earlier call listed and this one does not goes back to plain OpenSSL.
      - If not given, they are left alone.
    type: list
    elements: dict
    suboptions:
      unit:
        description: The systemd service.
        type: str
        required: true
      port:
        description: A TLS port that must complete handshakes after the change. Without it the unit only has to run.
        type: int
      host:
        description: The address of that port.
        type: str
        default: localhost
      user:
        description: The service's account, which is added to the group of C(/dev/z90crypt) where that is needed.
        type: str
  system_wide:
    description: Whether the system's C(openssl.cnf) loads it. False removes only what this module added.
    type: bool
  confirm_seconds:
    description: How long the host waits for the new login, from 20 to 3600.
    type: int
    default: 120
  trial:
    description: Ends the wait for that login. The action plugin sets it.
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
  description: V(provider) or V(engine). Null where ibmca would not help, and so is not loaded.
  returned: success
  type: str
algorithms:
  description: What it is given.
  returned: success
  type: list
  elements: str
unconfirmed:
  description: Whether a system-wide change still waits for a login.
  returned: success
  type: bool
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
pending: {description: Each C(change) not made and what it C(waits_for)., returned: always, type: list, elements: dict}
"""

from ..module_utils._jobs import entry
from ..module_utils._stack.ibmca import converge as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
