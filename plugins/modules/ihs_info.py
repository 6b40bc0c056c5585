#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: ihs_info
short_description: Read the state of IBM HTTP Server
description:
  - Reads the server's configuration, without the collection's own file, and the errors logged since its last successful
    start. Fails if IBM HTTP Server is not installed.
extends_documentation_fragment:
  - zlinux.crypto.common.query
  - zlinux.crypto.keys.certificate_references
options:
  home:
    description: The installation folder of IBM HTTP Server.
    type: str
    default: /opt/IBM/HTTPServer
  config:
    description: The main configuration file. By default C(conf/httpd.conf) under O(home).
    type: str
  unit:
    description: The systemd service that runs it, if there is one.
    type: str
"""

EXAMPLES = r"""
- name: See which virtual hosts have SSL
  zlinux.crypto.ihs_info:
  register: found
"""

RETURN = r"""
ihs:
  description:
    - Its C(version), C(user), C(modules), C(listens), C(virtual_hosts), C(error_log) and C(logged_errors), and whether
      it is C(active).
    - The C(suites) that it lists with C(-DDUMP_SSL_CIPHERS), or null if it lists none.
  returned: success
  type: dict
certificates:
  description: The certificates by name, as M(zlinux.crypto.pkcs11_certificate_info) returns them.
  returned: success
  type: dict
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._services.ihs import server as step


def main() -> None:
    query.run(step.OPTIONS, step.query)


if __name__ == "__main__":
    main()
