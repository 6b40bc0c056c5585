#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: http_challenge
short_description: Have the host's web server answer ACME's http-01 challenges
version_added: 1.1.0
description:
  - Internal. It reloads the server, and checks that each answer is given. A call without answers takes them away.
  - A task gives O(answers) at most. The action plugin sets the other options.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.service.listening
options:
  answers:
    description: The C(name), C(token) and C(text) of each.
    type: list
    elements: dict
    default: []
  requester:
    description: The host whose certificate they are for. The answers of others stay.
    type: str
    required: true
  port:
    description: Where the CA's requests arrive.
    type: int
    default: 80
  optional:
    description: A host without a web server is no failure.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Take this host's answers away
  zlinux.crypto.http_challenge:
"""

RETURN = r"""
answering: {description: Whether a web server has the port., returned: success, type: bool}
"""

from ..module_utils._jobs import challenges, entry


def main() -> None:
    entry.run_change({**challenges.OPTIONS, **entry.CONSENT_OPTIONS}, challenges.converge)


if __name__ == "__main__":
    main()
