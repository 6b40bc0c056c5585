#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: certificate_confirmation
short_description: Check that each endpoint serves the renewed certificate
description:
  - Makes a handshake with each endpoint that uses a renewed certificate. The renewal stays pending until all
    of them serve the new serial number.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.keys.certificates
options:
  endpoints:
    description:
      - Unmanaged endpoints that serve one of the certificates. The endpoints of managed services are found
        automatically.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The endpoint's name.
        type: str
        required: true
      certificate:
        description: The name of the certificate that it must serve.
        type: str
        required: true
      host:
        description: The address to connect to, from the host.
        type: str
        default: localhost
      port:
        description: The TCP port.
        type: int
        required: true
      server_name:
        description: The server name to send in the handshake (SNI).
        type: str
      preamble:
        description: What the server expects before TLS, which is a PROXY header or a request for STARTTLS.
        type: str
        choices: [proxy_protocol, smtp, postgresql]
        version_added: 2.0.0
  destroy_old_key:
    description:
      - Whether to destroy the old key once the new one is served. The renewal can then no longer be rolled back.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Confirm the renewals
  zlinux.crypto.certificate_confirmation:
    certificates: "{{ lookup('zlinux.crypto.resolved', 'renewals') }}"
"""

RETURN = r"""
served:
  description: By certificate and then by endpoint, the serial number that was served.
  returned: success
  type: dict
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import confirmation as step


def main() -> None:
    entry.run_change(step.OPTIONS, step.converge)


if __name__ == "__main__":
    main()
