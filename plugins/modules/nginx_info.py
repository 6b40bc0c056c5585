#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: nginx_info
short_description: Read the state of nginx
version_added: 1.1.0
description:
  - Reads nginx's configuration, without the collection's own file, and the certificates in O(certificates).
  - Where nginx is not installed, it reports the distribution's defaults.
extends_documentation_fragment:
  - zlinux.crypto.common.query
  - zlinux.crypto.keys.certificate_references
  - zlinux.crypto.common.described
  - zlinux.crypto.common.ibmca_wishes
"""

EXAMPLES = r"""
- name: List the unmanaged servers
  zlinux.crypto.nginx_info:
  register: found
"""

RETURN = r"""
nginx:
  description:
    - Whether it is C(installed) and C(active), its C(version), C(unit), C(user) and C(openssl).
    - The C(sites) that the collection configured in the file C(config), and the other C(virtual_hosts), one for each
      address that a server listens on.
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
from ansible_collections.zlinux.crypto.plugins.module_utils._services.nginx import server as step


def main() -> None:
    query.run(step.OPTIONS, step.query)


if __name__ == "__main__":
    main()
