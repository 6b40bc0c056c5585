#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: http_challenge
short_description: Serve ACME http-01 challenge responses from the host's web server
version_added: 1.1.0
description:
  - Internal. Reloads the web server and checks that it serves each response. A call without O(answers) removes them.
  - Set only O(answers). The action plugin sets the other options.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
options:
  readers:
    description: The options with which each web server's configuration is read, by role.
    type: dict
    default: {}
  answers:
    description: The challenge responses, each with its C(name), C(token) and C(text).
    type: list
    elements: dict
    default: []
  requester:
    description: The host that ordered the certificate. Responses for other hosts are kept.
    type: str
    required: true
  port:
    description: The port on which the CA's requests arrive.
    type: int
    default: 80
  optional:
    description: Whether to skip a host that has no web server, instead of failing.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Remove this host's challenge responses
  zlinux.crypto.http_challenge:
"""

RETURN = r"""
answering: {description: Whether a web server listens on the port., returned: success, type: bool}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import challenges, entry


def main() -> None:
    entry.run_change({**challenges.OPTIONS, **entry.CONSENT_OPTIONS}, challenges.converge)


if __name__ == "__main__":
    main()
