#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: benchmark_result
short_description: Turn a benchmark's runs into figures and advice, and save the host's result
description:
  - Internal. Prints the figures and writes C(benchmark/hosts/HOST.json) under O(dest), for M(zlinux.crypto.report) to
    merge. The host's verification result, in C(hosts), is left unchanged.
extends_documentation_fragment:
  - zlinux.crypto.common.controller
options:
  plan:
    description: What M(zlinux.crypto.benchmark_plan) returned.
    type: dict
    required: true
  measured:
    description: What M(zlinux.crypto.benchmark) returned.
    type: dict
    required: true
  fail_on_error:
    description: Whether the task fails if there is a finding of severity V(error).
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Calculate the results
  zlinux.crypto.benchmark_result:
    plan: "{{ planned.plan }}"
    measured: "{{ ran.measured }}"
"""

RETURN = r"""
status:
  description: V(pass), V(warn) or V(fail).
  returned: always
  type: str
findings:
  description: Warnings and advice, each with its C(id), C(severity), C(subject), C(title), C(seen), C(why) and C(fix).
  returned: always
  type: list
  elements: dict
benchmark:
  description: The C(platform), its C(setups), the C(series), and the C(workloads) with their C(results) by set-up.
  returned: unless in check mode
  type: dict
"""
