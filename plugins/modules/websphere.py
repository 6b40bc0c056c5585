#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: websphere
short_description: Tune a WebSphere application server and give it a token, in one run of wsadmin
version_added: 0.1.0
author: zlinux.crypto maintainers (!UNKNOWN)
description:
  - Compares the settings, journals what differs, saves, synchronises a federated node, restarts the server and makes
    handshakes. A failure puts the settings and files back.
  - A setting that is not given is left alone. Changing a running server needs V(restart_application_servers).
extends_documentation_fragment:
  - zlinux.crypto.common
  - zlinux.crypto.common.described
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.java
options:
  unit:
    description: The systemd service that runs the server. By default the profile's own scripts start and stop it.
    type: str
  endpoints:
    description: What must complete handshakes after the restart, as for M(zlinux.crypto.service_config).
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The endpoint's name.
        type: str
        required: true
      host:
        description: The address to connect to.
        type: str
        default: localhost
      port:
        description: Its port.
        type: int
        required: true
      server_name:
        description: The name to ask for.
        type: str
      certificate_file:
        description: A PEM file whose first certificate must be the one served.
        type: str
  tokens:
    description: The token of the modes V(token) and V(accelerate), as for M(zlinux.crypto.service_config).
    type: list
    elements: dict
    default: []
    suboptions:
      token:
        description: The token.
        type: dict
        required: true
        suboptions:
          name:
            description: Names the token.
            type: str
            required: true
          type:
            description: The kind of token. Without it, a token that exists is found by its label.
            type: str
            choices: [ica, cca, ep11, soft, softhsm]
          label:
            description: The token's label.
            type: str
          slot:
            description: Chooses among several openCryptoki slots of one type.
            type: int
          user_pin:
            description: The user PIN, as text.
            type: raw
            required: true
      pin_files:
        description: Copies of the PIN, by which the guard knows it.
        type: list
        elements: dict
        required: true
        suboptions:
          path:
            description: An absolute path.
            type: str
            required: true
          format:
            description: The file's form.
            type: str
            choices: [plain, openssl, liberty, sslstash]
            default: plain
          owner:
            description: By default root.
            type: str
          tool:
            description: The path of C(sslstash), for that format.
            type: str
  profile:
    description: The folder of the profile whose server runs on this host.
    type: str
    required: true
  server:
    description: The application server.
    type: str
    default: server1
  user:
    description: Who runs it. By default the profile's owner.
    type: str
  ssl_config:
    description: The node's or cell's SSL configuration, which gets O(protocols) and O(suites).
    type: str
    default: NodeDefaultSSLSettings
  initial_heap_mb:
    description: The initial heap.
    type: int
  maximum_heap_mb:
    description: The largest heap.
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
    description: Custom properties of global security. With a token, the same one is set here.
    type: dict
    default: {}
  default_key_size:
    description: The size of the keys that WebSphere makes from now on.
    type: int
    choices: [2048, 3072, 4096]
  protocols:
    description: Such as V(TLSv1.3). Before 8.5.5.21 and 9.0.5.11 only V(TLSv1.2) is used. C(ssl.client.props) follows.
    type: list
    elements: str
  suites:
    description: By their JSSE names.
    type: list
    elements: str
  admin_user:
    description:
      - For administrative security. It is written to C(soap.client.props), where wsadmin and stopServer read it.
    type: str
  admin_password:
    description: That user's password.
    type: str
  open_files:
    description: The least limit of open files for the server's user. A higher one stays.
    type: int
    default: 8192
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
actions:
  description: What was changed, or in check mode would be.
  returned: always
  type: list
pending:
  description: Each C(change) that was not made, and what it C(waits_for).
  returned: always
  type: list
"""

from ..module_utils._jobs import entry
from ..module_utils._services.websphere import converge as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
