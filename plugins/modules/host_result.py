#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: host_result
short_description: Turn a host's facts and probes into findings, and save its result
description:
  - Internal. Applies the collection's rules and writes C(hosts/HOST.json), for M(zlinux.crypto.report) to merge.
extends_documentation_fragment:
  - zlinux.crypto.common.controller
options:
  facts:
    description: All subsets of M(zlinux.crypto.crypto_facts). Either this or O(error) is needed.
    type: dict
  endpoints:
    description: The endpoints that M(zlinux.crypto.tls_probe) returned.
    type: list
    elements: dict
    default: []
  error:
    description: The error that stopped the run on this host.
    type: str
  unreachable:
    description: Whether O(error) means that the host could not be reached.
    type: bool
    default: false
  expiry_days:
    description:
      - Warn if a certificate expires within this many days.
      - If not set, a certificate from an ACME CA is reported from the renewal time that the CA suggests. Others are
        reported when 30 days or a third of their lifetime are left, whichever is less.
    type: int
    default: 30
  fail_on_error:
    description: Whether the task fails if there is a finding of severity V(error).
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Check the host and save its result
  zlinux.crypto.host_result:
    facts: "{{ ansible_facts['zlinux_crypto'] }}"
    endpoints: "{{ probed.endpoints }}"
"""

RETURN = r"""
status:
  description: V(pass), V(warn), V(fail) or V(unreachable).
  returned: always
  type: str
findings:
  description: The findings, each with its C(id), C(severity), C(subject), C(title), C(seen), C(why) and C(fix).
  returned: always
  type: list
  elements: dict
"""
