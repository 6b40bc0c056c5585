#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: issuance
short_description: Ask a CA for the certificates that need it
version_added: 1.1.0
description: Internal. Serves the role C(issuance). Its options and results may change with it.
extends_documentation_fragment:
  - zlinux.crypto.common.controller
options:
  step:
    description:
      - V(order) has the host make the requests, for which it does connect, and opens the ACME orders.
      - V(collect) completes them, and reads the replies of C(zlinux_sign_request).
      - V(close) notes that nothing is left to clear up.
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
  description: By certificate, the request that its CA is asked to sign.
  returned: for O(step=order)
  type: dict
"""
