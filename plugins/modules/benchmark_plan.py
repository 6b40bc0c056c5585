#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: benchmark_plan
short_description: Turn the benchmark's variables into a plan
author: zlinux.crypto maintainers (!UNKNOWN)
description:
  - Internal. Checks the host's C(zlinux_benchmark_) variables and lists the resulting workloads. The role
    C(zlinux.crypto.benchmark) documents the variables. It runs only on the controller.
options: {}
attributes:
  check_mode:
    description: Does its full work in check mode.
    support: full
  diff_mode:
    description: There is never a change to show.
    support: N/A
"""

EXAMPLES = r"""
- name: Plan a comparison of keys
  zlinux.crypto.benchmark_plan:
  vars:
    zlinux_benchmark_workloads: [keys]
  register: planned
"""

RETURN = r"""
plan:
  description: The C(workloads) by name, the C(series) that group them, and the limits, for M(zlinux.crypto.benchmark).
  returned: success
  type: dict
"""
