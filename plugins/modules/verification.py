#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: verification
short_description: Probe a host's endpoints, gather its facts, and save its result
version_added: 1.1.0
description:
  - Internal. The task of the role C(verify). It does the work of M(zlinux.crypto.tls_probe) and
    M(zlinux.crypto.crypto_facts) in one call to the host, applies the collection's rules, and saves the result.
  - The action plugin sets the options from the host's variables.
extends_documentation_fragment:
  - zlinux.crypto.common.query
  - zlinux.crypto.service.probed
"""

EXAMPLES = r"""
- name: Verify the host
  zlinux.crypto.verification:
"""

RETURN = r"""
status: {description: "V(pass), V(warn) or V(fail).", returned: success, type: str}
findings: {description: "The host's findings.", returned: success, type: list, elements: dict}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import verification as step


def main() -> None:
    query.run(step.OPTIONS, step.query, with_hardware=False)


if __name__ == "__main__":
    main()
