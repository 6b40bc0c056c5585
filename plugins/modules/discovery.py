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
  - Set only O(dest). The action plugin sets the other options.
extends_documentation_fragment:
  - zlinux.crypto.common.query
  - zlinux.crypto.service.listening
options:
  dest:
    description:
      - The report folder on the controller, by default C(zlinux-report). The proposed variables go to its subfolder
        C(host_vars).
    type: path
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

from ..module_utils._jobs import discovery as step
from ..module_utils._jobs import entry


def main() -> None:
    entry.run_query({**step.OPTIONS, "dest": {"type": "path"}}, step.query, with_hardware=False)


if __name__ == "__main__":
    main()
