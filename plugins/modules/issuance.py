#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: issuance
short_description: Request new and renewed certificates from a CA
version_added: 1.1.0
description: Internal. Used by the role C(issuance). Its options and results may change in any release.
extends_documentation_fragment:
  - zlinux.crypto.common.controller
options:
  step:
    description:
      - V(order) connects to the host to create the signing requests, and opens the ACME orders.
      - V(collect) completes the orders, and reads the replies that the tasks in C(zlinux_sign_request) wrote.
      - V(close) records that all challenges have been removed.
    type: str
    required: true
    choices: [order, collect, close]
  renewal:
    description: Whether the playbook is C(renew_certificate).
    type: bool
    default: false
  order:
    description: For V(collect), the C(requests) and C(first) that V(order) returned.
    type: dict
"""

EXAMPLES = r"""
- name: Open the orders
  zlinux.crypto.issuance:
    step: order
"""

RETURN = r"""
requests:
  description: The signing request of each certificate, by name.
  returned: for O(step=order)
  type: dict
"""
