#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: discovery
short_description: Find and check a host's TLS listeners and tokens, and propose variables
version_added: 1.1.0
description:
  - Internal. Used by the playbook C(discover). It changes nothing on the host, and does not log in to any token.
  - The action plugin sets the options. It saves the proposed variables in the report's subfolder C(host_vars).
extends_documentation_fragment:
  - zlinux.crypto.common.query
options:
  readers:
    description: The options with which each web server's configuration is read, by role.
    type: dict
    default: {}
  exclude_ports:
    description: Local ports not to connect to.
    type: list
    elements: int
    default: []
"""

EXAMPLES = r"""
- name: Find what serves TLS
  zlinux.crypto.discovery:
"""

RETURN = r"""
status: {description: "V(pass), V(warn) or V(fail).", returned: success, type: str}
findings: {description: "The host's findings.", returned: success, type: list, elements: dict}
proposal: {description: The file with the proposed variables., returned: success, type: str}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import discovery as step
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query


def main() -> None:
    query.run(step.OPTIONS, step.query, with_hardware=False)


if __name__ == "__main__":
    main()
