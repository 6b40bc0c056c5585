#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: benchmark
short_description: Run and measure the TLS workloads of a benchmark plan
description:
  - Internal. Runs each workload in each set-up that the host supports, on temporary servers, keys and tokens, or
    against the live endpoint that the plan names.
  - It installs nothing, does not log in to the host's tokens, and changes no card settings. Every process that it
    starts stops when the module ends, at the plan's time limit, or when the controller disconnects.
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
- name: Run the benchmark
  zlinux.crypto.benchmark:
    plan: "{{ planned.plan }}"
  register: ran
"""

RETURN = r"""
measured:
  description:
    - What M(zlinux.crypto.benchmark_info) returns, and the measured C(runs).
    - C(planned), C(lacking) and C(failed) list the pairs of workload and set-up that were planned, that the host cannot
      run, and that failed. C(stopped) says why the benchmark ended early, if it did.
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
