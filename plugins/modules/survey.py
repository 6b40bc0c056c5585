#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: survey
short_description: Find which roles have nothing to do on a host
description:
  - Internal. Reads the roles' tasks and checks many of them in one call, so that C(zlinux.crypto.site) can skip the
    roles before the first one that has something to change.
  - Of its options only O(roles) is read. The others are accepted and ignored.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.keys.tokens
  - zlinux.crypto.keys.certificates
options:
  roles:
    description: The roles, in order. By default those that the inventory enables.
    type: list
    elements: str
  components: {description: Ignored., type: list, elements: str}
  opencryptoki: {description: Ignored., type: dict}
  apache: {description: Ignored., type: dict}
  tokens: {required: false}
  certificates: {required: false}
"""

EXAMPLES = r"""
- name: Find the roles that have nothing to change
  zlinux.crypto.survey:
"""

RETURN = r"""
converged:
  description: The roles that would change nothing.
  returned: success
  type: list
  elements: str
"""
