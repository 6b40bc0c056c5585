#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: survey
short_description: Find in one call which roles have nothing to do on a host
version_added: 1.0.0
author: zlinux.crypto maintainers (!UNKNOWN)
description:
  - Runs the code of several roles in check mode, so that C(zlinux.crypto.site) can pass over those that are converged.
  - Serves that playbook. Its action plugin fills in the options from the inventory, and they may change with it.
extends_documentation_fragment:
  - zlinux.crypto.common
  - zlinux.crypto.common.change
  - zlinux.crypto.keys.tokens
  - zlinux.crypto.keys.certificates
options:
  roles:
    description: The roles, in order. None after the first that has work to do is looked at.
    type: list
    elements: str
    required: true
    choices: [opencryptoki, pkcs11_token, pkcs11_certificate]
  components:
    description: What those roles and httpd need installed.
    type: list
    elements: str
    required: true
  opencryptoki:
    description: The options of M(zlinux.crypto.opencryptoki).
    type: dict
  apache:
    description: The options of M(zlinux.crypto.apache_info), if its answer is wanted too.
    type: dict
"""

EXAMPLES = r"""
- name: See what is converged
  zlinux.crypto.survey:
"""

RETURN = r"""
converged:
  description: The roles that would change nothing.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._jobs import entry, survey
from ..module_utils._keys.certificates import converge as certificates
from ..module_utils._keys.pkcs11 import discovery

OPTIONS = {
    **discovery.LIST_OPTIONS,
    **certificates.OPTIONS,
    "roles": {"type": "list", "elements": "str", "required": True, "choices": survey.ROLES},
    "components": {"type": "list", "elements": "str", "required": True},
    "opencryptoki": {"type": "dict"},
    "apache": {"type": "dict"},
}


def main() -> None:
    entry.run_change(OPTIONS, survey.survey)


if __name__ == "__main__":
    main()
