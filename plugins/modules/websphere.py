#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: websphere
short_description: Tune a WebSphere application server and give it a token, in one run of wsadmin
description:
  - Changes and saves the settings that differ, and records them in the journal. Then synchronises a federated node,
    restarts the server and checks it with handshakes. On a failure it restores the previous settings and files.
  - It refuses protocols or suites that would cut the node off from its cell, or wsadmin from the server.
  - A setting that is not given is left unchanged. Changing a running server needs V(restart_application_servers).
extends_documentation_fragment:
  - zlinux.crypto.common.described
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.java
  - zlinux.crypto.java.profile
  - zlinux.crypto.service.proved
options:
  unit:
    description: The systemd service that runs the server. By default the profile's own scripts start and stop it.
    type: str
  ssl_config:
    description: The node's or cell's SSL configuration, which gets O(protocols) and O(suites).
    type: str
    default: NodeDefaultSSLSettings
  initial_heap_mb:
    description: The initial heap size, in MB.
    type: int
  maximum_heap_mb:
    description: The maximum heap size, in MB.
    type: int
  thread_pools:
    description: C(minimum) and C(maximum) for each pool, such as C(WebContainer).
    type: dict
    default: {}
  jvm_properties:
    description: Custom properties of the JVM. With a token, C(forceSoftwareJCEProviderForLTPA) is set too.
    type: dict
    default: {}
  security_properties:
    description: Custom properties of global security. With a token, C(forceSoftwareJCEProviderForLTPA) is set here too.
    type: dict
    default: {}
  default_key_size:
    description: The size in bits of the keys that WebSphere generates from now on.
    type: int
    choices: [2048, 3072, 4096]
  protocols:
    description:
      - The TLS protocols, such as V(TLSv1.3). Before 8.5.5.21 and 9.0.5.11 only V(TLSv1.2) is used. C(ssl.client.props)
        is updated to match.
      - Without it the server keeps its own, and gets back any that an earlier run replaced. So too for O(suites).
    type: list
    elements: str
  suites:
    description: The cipher suites, by their JSSE names.
    type: list
    elements: str
  admin_user:
    description:
      - The administrative user, if administrative security is on. It is written to C(soap.client.props), where wsadmin
        and stopServer read it.
    type: str
  admin_password:
    description: That user's password.
    type: str
  open_files:
    description:
      - The minimum limit of open files for the server's user. A higher limit is kept.
      - By default Linux's own 1024 is raised to 8192, and any other limit is kept.
    type: int
"""

EXAMPLES = r"""
- name: Give server1 a heap of 2 GB
  zlinux.crypto.websphere:
    name: trade
    profile: /opt/IBM/WebSphere/AppServer/profiles/AppSrv01
    initial_heap_mb: 2048
    maximum_heap_mb: 2048
    allow: [restart_application_servers]
"""

RETURN = r"""
differences:
  description: Each setting that differed, with its C(kind), C(name), C(attribute), C(before) and C(after).
  returned: success
  type: list
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._services.websphere import converge as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
