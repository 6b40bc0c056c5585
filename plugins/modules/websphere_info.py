#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: websphere_info
short_description: Read the state of a WebSphere application server
description: Runs wsadmin once and saves nothing. With administrative security, C(soap.client.props) must hold a login.
extends_documentation_fragment:
  - zlinux.crypto.common.query
  - zlinux.crypto.java.profile
options:
  ssl_config:
    description: The node's or cell's SSL configuration to read.
    type: str
    default: NodeDefaultSSLSettings
"""

EXAMPLES = r"""
- name: Read the heap and the suites
  zlinux.crypto.websphere_info:
    profile: /opt/IBM/WebSphere/AppServer/profiles/AppSrv01
  register: found
"""

RETURN = r"""
websphere:
  description:
    - Its C(version), C(node), C(user), the C(java_home) that it runs on, whether it is C(federated) and C(active), and
      the C(settings) of heap, web container pool and TLS that are set.
  returned: success
  type: dict
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._services.websphere import converge, profile


def main() -> None:
    query.run(profile.OPTIONS, lambda options: {"websphere": converge.describe(options)})


if __name__ == "__main__":
    main()
