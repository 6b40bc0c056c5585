#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: benchmark
short_description: Plan, run and measure the TLS workloads of a benchmark
description:
  - Internal. The tasks of the role C(benchmark), which documents the variables.
  - It runs each workload in each set-up that the host supports, on temporary servers, keys and tokens, or against the
    live endpoint that the plan names.
  - It installs nothing, does not log in to the host's tokens, and changes no card settings. Every process that it
    starts stops when the module ends, at the plan's time limit, or when the controller disconnects.
extends_documentation_fragment:
  - zlinux.crypto.common
options:
  phase:
    description:
      - V(plan) checks the variables and lists the workloads. It runs only on the controller.
      - V(driver) is delegated to the host that generates the load. It starts a process there that tries for up to a
        minute to connect to the measured host, and exits when that connection closes. The driver opens no port, and
        its temporary keys never leave it.
      - V(measure) runs the workloads, prints the figures, and saves them in the report's subfolder C(benchmark).
    type: str
    choices: [plan, driver, measure]
    default: measure
  plan:
    description: What V(plan) returned.
    type: dict
  driver:
    description: What V(driver) returned, if the plan has a driver.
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
- name: Plan the workloads
  zlinux.crypto.benchmark:
    phase: plan
"""

RETURN = r"""
plan:
  description: The C(workloads) by name, the C(series) that group them, and the limits.
  returned: for O(phase=plan)
  type: dict
driver:
  description: The C(address) that the driver connects to, and its certificates.
  returned: for O(phase=driver)
  type: dict
benchmark:
  description: The C(platform), its C(setups), the C(series), and the C(workloads) with their C(results) by set-up.
  returned: for O(phase=measure), unless in check mode
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.benchmark import link, session

OPTIONS = {
    "phase": {"type": "str", "choices": ["plan", "driver", "measure"], "default": "measure"},
    "plan": {"type": "dict"},
    "driver": {"type": "dict"},
}


def main() -> None:
    module = AnsibleModule(OPTIONS, supports_check_mode=True)
    plan, is_driver = module.params["plan"], module.params["phase"] == "driver"
    try:
        if is_driver:
            module.exit_json(changed=False, driver=link.start_driver(plan, module.check_mode))
        module.exit_json(changed=False, measured=session.measure(plan, module.params["driver"], module.check_mode))
    except (HostError, OSError) as error:
        module.fail_json(msg=f"On the driver: {error}" if is_driver else str(error))


if __name__ == "__main__":
    main()
