#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: service_config
short_description: Change a TLS service, prove it by handshakes, or put it back
description:
  - In one call it validates the rendered files, journals and swaps them, restarts the service and makes real
    handshakes. If those fail it restores the earlier files. A change that was interrupted is completed by the next run.
  - A restart first waits for open requests. The roles' own web servers are reloaded where that takes the change up.
  - For a service that uses a token it writes the PIN files, if that PIN has been proved, and guards the unit's start
    and reload against a stale PIN.
  - Files that an earlier call of the same O(owner) listed, and this one does not, are removed. What a role or another
    owner has on the unit stays, and their endpoints are proved too.
extends_documentation_fragment:
  - zlinux.crypto.common.described
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.service
  - zlinux.crypto.service.proved
options:
  unit:
    required: true
    type: str
    description: The systemd service. With O(scripts), any name for the server.
  validate:
    description:
      - A command that checks the new files before any is replaced.
      - In it, and in the files, the paths of O(files) stand for temporary candidates.
    type: list
    elements: str
  main_config:
    description:
      - For the collection's roles. O(validate) is given a copy of the file C(path), in which C(edits) have made the
        includes name their files one by one.
    type: dict
  edits:
    description: For the collection's roles. The directives to replace in the files of adopted sites.
    type: list
    elements: dict
    default: []
    version_added: 1.1.0
  adopted:
    description: For the collection's roles. What is needed to give each adopted site back.
    type: dict
    default: {}
    version_added: 1.1.0
  owner:
    description: Keeps apart several tasks on one unit. Tasks without it count as one owner.
    type: str
  interface:
    description: How the service reaches its token or the cards, for the report.
    type: str
  libica:
    description:
      - The service loads libica, through ibmca or otherwise. With the ICA token that goes without saying.
      - Its user then gets access to the cards, and M(zlinux.crypto.zcrypt) restarts it when the first card appears.
    type: bool
    default: false
  needs:
    description: Consents that this change needs besides V(restart_services).
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Change a TLS proxy
  zlinux.crypto.service_config:
    unit: haproxy
    files:
      - path: /etc/haproxy/haproxy.cfg
        content: "{{ lookup('ansible.builtin.template', 'haproxy.cfg.j2') }}"
        shared: true
    validate: [haproxy, -c, -f, /etc/haproxy/haproxy.cfg]
    endpoints:
      - {name: front, port: 443}
"""

RETURN = r"""
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
pending: {description: Each C(change) not made and what it C(waits_for)., returned: always, type: list, elements: dict}
down:
  description: The services that also failed with their previous configuration.
  returned: if there are any
  type: list
  elements: str
"""

from ..module_utils._engine import service_request as step
from ..module_utils._jobs import entry


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
