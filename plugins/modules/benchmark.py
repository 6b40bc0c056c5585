#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: benchmark
short_description: Run a plan of TLS workloads, and measure them
description:
  - Internal. Runs each workload in each set-up that the host has, on scratch servers, keys and tokens, or against the
    live endpoint that the plan names.
  - It installs nothing, logs in to none of the host's tokens, and changes no card's setting. Everything that it starts
    ends with it, at the plan's time limit, or when the controller goes away.
extends_documentation_fragment:
  - zlinux.crypto.common
options:
  plan:
    description: What M(zlinux.crypto.benchmark_plan) returned.
    type: dict
    required: true
  driver:
    description: What M(zlinux.crypto.benchmark_driver) returned just before, if the plan has a driver.
    type: dict
attributes:
  check_mode:
    description: Shows what this host would run, and runs nothing.
    support: full
  diff_mode:
    description: There is never a change to show.
    support: N/A
"""

EXAMPLES = r"""
- name: Measure
  zlinux.crypto.benchmark:
    plan: "{{ planned.plan }}"
  register: ran
"""

RETURN = r"""
measured:
  description:
    - What M(zlinux.crypto.benchmark_info) returns, with the pairs of workload and set-up that were C(planned), that
      the host is C(lacking) and that C(failed), the C(runs), and why the benchmark C(stopped) early, if it did.
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.errors import HostError
from ..module_utils._jobs.benchmark import session


def main() -> None:
    module = AnsibleModule(
        {"plan": {"type": "dict", "required": True}, "driver": {"type": "dict"}}, supports_check_mode=True
    )
    try:
        measured = session.measure(module.params["plan"], module.params["driver"], module.check_mode)
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, measured=measured)


if __name__ == "__main__":
    main()
