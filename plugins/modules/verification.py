#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: verification
short_description: Probe a host's endpoints, gather its facts, and save its result
version_added: 1.1.0
description:
  - Internal. Does the work of M(zlinux.crypto.tls_probe), M(zlinux.crypto.crypto_facts) and
    M(zlinux.crypto.host_result) with one call to the host.
extends_documentation_fragment:
  - zlinux.crypto.common.query
  - zlinux.crypto.service.probed
options:
  result:
    description: The options of M(zlinux.crypto.host_result), except C(facts) and C(endpoints).
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Verify the host
  zlinux.crypto.verification:
    endpoints: "{{ lookup('zlinux.crypto.resolved', 'endpoints') }}"
    result: {expiry_days: 14}
"""

RETURN = r"""
status: {description: "V(pass), V(warn) or V(fail).", returned: success, type: str}
findings: {description: "The host's findings.", returned: success, type: list, elements: dict}
"""

from ..module_utils._jobs import entry
from ..module_utils._jobs import verification as step


def main() -> None:
    entry.run_query(step.OPTIONS, step.query, with_hardware=False)


if __name__ == "__main__":
    main()
