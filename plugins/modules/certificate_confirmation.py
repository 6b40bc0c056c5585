#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: certificate_confirmation
short_description: End a renewal by the serial number that is served
description:
  - Internal. Makes a handshake with each endpoint of a renewed certificate. The renewal stays pending until all of them
    serve the new serial number.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.keys.certificates
options:
  endpoints:
    description: Those that serve one of the certificates and are no service of the collection.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: Names the endpoint.
        type: str
        required: true
      certificate:
        description: The name of its certificate.
        type: str
        required: true
      host:
        description: Its address, as seen from the host.
        type: str
        default: localhost
      port:
        description: Its port.
        type: int
        required: true
      server_name:
        description: The name to ask for.
        type: str
  destroy_old_key:
    description: Destroys a replaced key once its successor is served. That renewal can then not be rolled back.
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

from ..module_utils._jobs import entry
from ..module_utils._keys.certificates import converge
from ..module_utils._stack import confirmation

OPTIONS = {
    **converge.OPTIONS,
    "endpoints": {"type": "list", "elements": "dict", "default": [], "options": confirmation.ENDPOINT_OPTIONS},
    "destroy_old_key": {"type": "bool", "default": False},
}


def main() -> None:
    entry.run_change(OPTIONS, confirmation.confirm)


if __name__ == "__main__":
    main()
