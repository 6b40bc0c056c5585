#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: apache_info
short_description: Read the state of Apache httpd
description:
  - Asks httpd for its effective configuration, without the collection's own file, and reads the certificates in
    O(certificates).
  - Where httpd is not installed, it reports the distribution's defaults.
extends_documentation_fragment:
  - zlinux.crypto.common.query
  - zlinux.crypto.keys.certificate_references
  - zlinux.crypto.common.described
  - zlinux.crypto.common.ibmca_wishes
"""

EXAMPLES = r"""
- name: See which MPM runs
  zlinux.crypto.apache_info:
  register: found
"""

RETURN = r"""
httpd:
  description:
    - Whether httpd is C(installed) and C(active), and its C(unit), C(user), C(mpm), C(modules) and C(openssl).
    - The C(version) of mod_ssl, and the C(interfaces) through which it can reach a token.
    - The C(sites) that the collection configured, and the C(listens), C(virtual_hosts) and C(session_cache) of the rest
      of its configuration.
  returned: success
  type: dict
certificates:
  description: The certificates by name, as M(zlinux.crypto.pkcs11_certificate_info) returns them.
  returned: success
  type: dict
ibmca:
  description: What M(zlinux.crypto.ibmca_info) returns. Null unless O(ibmca) is given.
  returned: success
  type: dict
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
from ansible_collections.zlinux.crypto.plugins.module_utils._services.apache import httpd as step


def main() -> None:
    query.run(step.OPTIONS, step.query)


if __name__ == "__main__":
    main()
