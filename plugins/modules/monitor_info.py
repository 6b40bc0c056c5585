#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: monitor_info
short_description: Read whether the monitor runs, and when it last wrote its metrics
version_added: 1.1.0
description: Reads the state of the monitor's systemd units and of its metrics file.
extends_documentation_fragment:
  - zlinux.crypto.common.query
"""

EXAMPLES = r"""
- name: Read the monitor's state
  zlinux.crypto.monitor_info:
  register: found
"""

RETURN = r"""
monitor:
  description:
    - Whether the timer is C(active), and whether its last run C(failed).
    - The path of its C(metrics), and when they were C(written), in seconds since 1970.
  returned: success
  type: dict
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.monitor import converge


def main() -> None:
    query.run({}, lambda _options: {"monitor": converge.describe()})


if __name__ == "__main__":
    main()
