#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: cipher_suites_info
short_description: Read which cipher suites the host's OpenSSL and hardware support
description:
  - Reports what limits a cipher policy on this host. To see what a running server accepts, use
    M(zlinux.crypto.tls_probe).
extends_documentation_fragment:
  - zlinux.crypto.common.query
"""

EXAMPLES = r"""
- name: List the host's suites
  zlinux.crypto.cipher_suites_info:
  register: host
"""

RETURN = r"""
openssl_suites:
  description: The suites, by OpenSSL's names. Null without the openssl command.
  returned: success
  type: list
  elements: str
openssl_groups:
  description:
    - The key exchange groups that the C(library) has and that the C(system) policy allows, and whether C(fips) mode is
      on.
  returned: success
  type: dict
  version_added: 1.1.0
system_policy:
  description: The system-wide crypto policy, where the distribution has one.
  returned: success
  type: str
fips_mode:
  description: Whether the kernel is in FIPS mode.
  returned: success
  type: bool
offload:
  description:
    - The host's capabilities that decide whether each part of a cipher suite runs in hardware, such as the C(cpacf)
      functions and the usable C(cards).
  returned: success
  type: dict
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import abilities as step


def main() -> None:
    query.run(step.OPTIONS, step.query)


if __name__ == "__main__":
    main()
