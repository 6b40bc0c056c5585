#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: service_config
short_description: Change a TLS service, check it with handshakes, and roll back on failure
description:
  - Validates the new files, records the old ones in the journal, replaces them, restarts the service and makes real
    handshakes. If the handshakes fail, it restores the previous files. The next run completes an interrupted change.
  - A restart first waits for open requests. Web servers that the collection's roles manage are reloaded instead, if a
    reload applies the change.
  - For a service that uses a token, it writes the PIN files once the PIN has been verified. It also adds a check to the
    unit that blocks a start or reload with an outdated PIN.
  - Files that an earlier call with the same O(owner) listed, and this call does not, are removed. Files of a role or of
    another owner on the same unit are kept, and their endpoints are checked too.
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
    description: The systemd service. With O(scripts), any name that identifies the server.
  validate:
    description:
      - A command that checks the new files before any is replaced.
      - In the command and in the files, each path from O(files) is replaced with the path of its temporary new version.
    type: list
    elements: str
  main_config:
    description:
      - Internal. The main configuration file to validate. O(validate) gets a copy of the file C(path), in which
        C(edits) have expanded each include into a list of files.
    type: dict
    version_added: 1.1.0
  edits:
    description: Internal. The directives to replace in the files of adopted sites.
    type: list
    elements: dict
    default: []
    version_added: 1.1.0
  adopted:
    description: Internal. The data needed to restore each adopted site's original lines.
    type: dict
    default: {}
    version_added: 1.1.0
  awaited:
    description: Internal. The line that each site's virtual host has yet to be given.
    type: dict
    default: {}
    version_added: 2.0.0
  owner:
    description: A name that separates the files of several tasks on one unit. Tasks without it count as one owner.
    type: str
    version_added: 1.1.0
  interface:
    description: How the service reaches its token or the cards, for the report.
    type: str
  libica:
    description:
      - Whether the service loads libica, through ibmca or in another way. This is implied for the ICA token.
      - Its user then gets access to the cards, and M(zlinux.crypto.zcrypt) restarts it when the first card appears.
    type: bool
    default: false
  needs:
    description: The entries of O(allow) that this change needs in addition to V(restart_services).
    type: list
    elements: str
    default: []
  consequence:
    description: What O(needs) is needed for. It is reported while that consent is missing.
    type: str
    version_added: 2.0.0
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
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list, elements: dict}
down:
  description: The services that also failed with their previous configuration.
  returned: if there are any
  type: list
  elements: str
  version_added: 1.1.0
client_changes:
  description: The differences that clients see after the reload or restart, all of which were asked for.
  returned: if there are any
  type: list
  elements: str
  version_added: 2.0.0
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._engine import service_request as step
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry


def main() -> None:
    entry.run_change({**step.OPTIONS, **step.PRODUCT_OPTION, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
