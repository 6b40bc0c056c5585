#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: issuance
short_description: Request new and renewed certificates from a CA
version_added: 1.1.0
description: Internal. Used by the role C(issuance). Its options and results may change in any release.
author: zlinux.crypto maintainers (!UNKNOWN)
options:
  phase:
    description:
      - V(order) connects to the host to create the signing requests, and opens the ACME orders.
      - V(collect) completes the orders, and reads the replies that the tasks in C(zlinux_sign_request) wrote.
      - V(close) records that all challenges have been removed.
    type: str
    required: true
    choices: [order, collect, close]
  work:
    description: The host's work, which starts with this role. V(collect) takes what V(order) returned.
    type: dict
  requests:
    description: For V(collect), what V(order) returned.
    type: dict
  leftovers:
    description: For V(close), what V(order) returned.
    type: dict
"""

EXAMPLES = r"""
- name: Open the orders
  zlinux.crypto.issuance:
    phase: order
"""

RETURN = r"""
requests:
  description: By certificate, its signing C(request) and the chain that is C(installed).
  returned: for O(phase=order)
  type: dict
leftovers:
  description: The DNS C(records) and the C(web_hosts) from which challenges have to be removed.
  returned: for O(phase=order)
  type: dict
work:
  description: The host's work, for M(zlinux.crypto.steps). After V(collect) it has the CA's C(replies).
  returned: for O(phase=order) and O(phase=collect)
  type: dict
"""
