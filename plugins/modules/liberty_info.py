#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: liberty_info
short_description: Read the state of Liberty servers
description: Finds each server's folders, user and Java runtime. It fails if Liberty or a server is missing.
extends_documentation_fragment:
  - zlinux.crypto.common.query
options:
  servers:
    description: The servers.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: The key of this server in the result.
        type: str
        required: true
      home:
        description: Liberty's installation folder, which has C(bin/server).
        type: str
        required: true
      server:
        description: The server's name in Liberty, if it differs from C(name).
        type: str
      java_home:
        description: The Java runtime. By default the one in C(server.env), or the C(java) on the PATH.
        type: str
      unit:
        description: The systemd service that runs it, if there is one.
        type: str
      user:
        description: The user that runs the server. By default the owner of the server's folder.
        type: str
"""

EXAMPLES = r"""
- name: See whether the shop runs
  zlinux.crypto.liberty_info:
    servers:
      - {name: shop, home: /opt/wlp}
  register: liberty
"""

RETURN = r"""
servers:
  description:
    - By name, its C(version), C(folder), C(user), C(jdk), C(log), C(unit) or C(scripts), and whether it is C(active)
      and C(managed). It C(polls) if it takes up changes to its configuration while it runs.
    - C(own_options) and C(later_options) are the JVM options that the server passes before and after the collection's.
    - C(http_endpoints) has each endpoint's HTTPS C(port), whether it C(serves) TLS, and the attributes of its C(ssl)
      and C(options), all without the collection's drop-ins. C(new_endpoint) is one that got TLS from those.
    - C(written_ssl) has the attributes of the collection's C(ssl) element, and C(asked) the C(asks) of the last run.
  returned: success
  type: dict
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._services.liberty import installation as step


def main() -> None:
    query.run(step.OPTIONS, step.query)


if __name__ == "__main__":
    main()
