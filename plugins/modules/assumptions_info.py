#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: assumptions_info
short_description: Check the collection's assumptions against a host's own tools
description:
  - Runs each parser on the live output of its tool, and compares that with what the collection reads from sysfs and
    PKCS#11. Checks that the distribution has the expected packages, paths and units.
  - Also checks the master key files in sysfs, FIPS mode and the SELinux policy, and counts which operations send
    requests to the cards. A check that only collects information has the status V(noted). It does not log in to any
    token.
  - The module reports differences and does not fail on them. The playbook C(zlinux.crypto.check_assumptions) does fail.
  - Serial numbers, master key verification patterns, addresses, and the names of machines, users and tokens are masked
    before they leave the host.
extends_documentation_fragment:
  - zlinux.crypto.common.described
  - zlinux.crypto.common.query
options:
  dest:
    description:
      - A folder on the controller. If given, the results are printed, and saved there as an archive to attach to a bug
        report. This also happens in check mode.
    type: path
  servers:
    description: Internal. The packages and units of every server that a role installs. The action plugin sets it.
    type: list
    elements: dict
    default: []
    version_added: 1.1.0
"""

EXAMPLES = r"""
- name: Check this host and save an archive for a bug report
  zlinux.crypto.assumptions_info:
    dest: zlinux-assumptions
"""

RETURN = r"""
checks:
  description:
    - The checks, each with its C(name), a C(status) of V(ok), V(differs), V(noted) or V(skipped), and C(details).
  returned: success
  type: list
  elements: dict
outputs:
  description: By name, each tool's C(command), exit C(status), masked C(text) and C(stderr).
  returned: success
  type: dict
system:
  description: The distribution, kernel and Python, and the AP bus and its cards as sysfs shows them.
  returned: success
  type: dict
bundle:
  description: The archive's path.
  returned: if O(dest) is given
  type: str
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.assumptions import checks


def main() -> None:
    query.run(checks.OPTIONS, checks.run, with_hardware=False)


if __name__ == "__main__":
    main()
