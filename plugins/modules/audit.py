#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: audit
short_description: Audit hosts from saved command output, without connecting to them
description:
  - Internal. Applies the rules of a live run to saved command output, or to an unpacked C(dbginfo.sh) or sos
    collection, and saves a result for each host. M(zlinux.crypto.report) then makes the report.
  - Input that is missing, too large or not understood is reported as not checked, and the host does not pass.
  - It does not follow links that lead out of a host's folder, and opens only regular files.
extends_documentation_fragment:
  - zlinux.crypto.common.controller
options:
  src:
    description: One host's folder on the controller, or a folder of such folders.
    type: path
    required: true
  master_key_group:
    description: A group name for the audited hosts. If given, all of them must have the same master keys.
    type: str
    version_added: 1.1.0
"""

EXAMPLES = r"""
- name: Audit what the operators sent
  zlinux.crypto.audit:
    src: collections/2026-q4
  register: audited

- name: Write the report
  zlinux.crypto.report:
    hosts: "{{ audited.hosts }}"
"""

RETURN = r"""
hosts:
  description: The names of the hosts that were found.
  returned: success
  type: list
  elements: str
status:
  description: The worst status of any audited host.
  returned: success
  type: str
"""
