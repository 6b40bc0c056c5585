#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later
DOCUMENTATION = r"""
module: serving_info
short_description: Check that the host's managed services answer
version_added: 1.1.0
description:
  - Internal. The collection's playbooks ask it before they call a host restored, or run C(zlinux_after_host).
  - It makes one handshake with each key, and none where a token has failed logins against it.
extends_documentation_fragment:
  - zlinux.crypto.common.query
options:
  units:
    description: Further services that have to be running.
    type: list
    elements: str
    default: []
  endpoints:
    description: Further endpoints. Those on other hosts are left out.
    type: list
    elements: dict
    default: []
    suboptions:
      name: {description: Its name in the result., type: str, required: true}
      host: {description: Where it listens., type: str, default: localhost}
      port: {description: Its port., type: int, required: true}
      server_name: {description: The name to ask for., type: str}
"""

EXAMPLES = r"""
- name: See whether the host serves
  zlinux.crypto.serving_info:
  register: serving
"""

RETURN = r"""
down: {description: "The reason for each service or endpoint that does not serve.", returned: success, type: dict}
"""

from ..module_utils._jobs import entry, serving


def main() -> None:
    entry.run_query(serving.OPTIONS, serving.query, with_hardware=False)


if __name__ == "__main__":
    main()
