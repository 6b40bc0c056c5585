#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: survey
short_description: Find which roles have nothing to do on a host
description:
  - Internal. It reads the roles' tasks and makes their calls many at a time, so that C(zlinux.crypto.site) can pass
    over the roles before the first that has work.
  - Of its options only O(roles) is read. The others are accepted and ignored.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.keys.tokens
  - zlinux.crypto.keys.certificates
options:
  roles:
    description: The roles, in order. By default those that the inventory switches on.
    type: list
    elements: str
  components: {description: Ignored., type: list, elements: str}
  opencryptoki: {description: Ignored., type: dict}
  apache: {description: Ignored., type: dict}
  tokens: {required: false}
  certificates: {required: false}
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
