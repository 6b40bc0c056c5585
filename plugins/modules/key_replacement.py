#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: key_replacement
short_description: Choose the stolen keys of a run, and revoke their certificates
version_added: 2.0.0
description: Internal. Used by the playbook C(replace_key). Its options and results may change in any release.
author: zlinux.crypto maintainers (!UNKNOWN)
options:
  phase:
    description:
      - V(choose) finds the host's certificates that have a key which C(zlinux_replace_keys) names on any host.
      - V(retire) destroys the replaced keys, with consent, and finds their copies.
      - V(revoke) revokes their certificates once no host needs them, and adds what is left to the host's result.
    type: str
    required: true
    choices: [choose, retire, revoke]
  work:
    description: For V(choose), the host's work.
    type: dict
"""

EXAMPLES = r"""
- name: Destroy the replaced keys
  zlinux.crypto.key_replacement:
    phase: retire
"""

RETURN = r"""
work:
  description: The host's work, narrowed to the certificates that have or had a stolen key.
  returned: for O(phase=choose)
  type: dict
"""
