#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later
DOCUMENTATION = r"""
module: serving_info
short_description: Check that the host's managed services answer
version_added: 1.1.0
description:
  - Internal. The collection's playbooks call it before they report a host as restored, and before they run
    C(zlinux_after_host).
  - It makes one handshake with each key, and skips the keys of a token that has failed login attempts.
extends_documentation_fragment:
  - zlinux.crypto.common.query
options:
  units:
    description: Additional systemd services that must be running.
    type: list
    elements: str
    default: []
  endpoints:
    description: Additional endpoints to check. Those on other hosts are skipped.
    type: list
    elements: dict
    default: []
    suboptions: &endpoint
      name: {description: The endpoint's name in the result., type: str, required: true}
      host: {description: The address to connect to., type: str, default: localhost}
      port: {description: The TCP port., type: int, required: true}
      server_name: {description: The server name to send in the handshake (SNI)., type: str}
  sites:
    description:
      - The declared sites. If there are any, the host is down unless it serves some TLS,
        there or on a virtual host that the O(readers) find.
    type: list
    elements: dict
    default: []
    version_added: 1.2.0
    suboptions: *endpoint
  readers:
    description: The steps that read the web servers' configurations.
    type: list
    elements: dict
    default: []
    version_added: 1.2.0
"""

EXAMPLES = r"""
- name: Check that the host's services answer
  zlinux.crypto.serving_info:
  register: serving
"""

RETURN = r"""
down: {description: "The reason for each service or endpoint that is down.", returned: success, type: dict}
"""

from ..module_utils._jobs import entry, serving


def main() -> None:
    entry.run_query(serving.OPTIONS, serving.query, with_hardware=False)


if __name__ == "__main__":
    main()
