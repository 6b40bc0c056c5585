#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: benchmark_driver
short_description: Make a second host the load generator of the next benchmark
description:
  - Internal. Delegate it to the driver, the host that generates the load, just before M(zlinux.crypto.benchmark) runs
    on the measured host.
  - It starts a process that tries for up to a minute to connect to the measured host, generates load on request, and
    exits when that connection closes. The driver opens no port, and its temporary keys never leave it.
extends_documentation_fragment:
  - zlinux.crypto.common
options:
  plan:
    description: What M(zlinux.crypto.benchmark_plan) returned.
    type: dict
    required: true
attributes:
  check_mode:
    description: Checks that the driver can resolve the measured host's address, and starts nothing.
    support: full
  diff_mode:
    description: There is never a change to show.
    support: N/A
"""

EXAMPLES = r"""
- name: Start the driver
  zlinux.crypto.benchmark_driver:
    plan: "{{ planned.plan }}"
  delegate_to: "{{ planned.plan.driver }}"
  register: started
"""

RETURN = r"""
driver:
  description: The C(address) that the driver connects to, and its certificates, for M(zlinux.crypto.benchmark).
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.errors import HostError
from ..module_utils._jobs.benchmark import link


def main() -> None:
    module = AnsibleModule({"plan": {"type": "dict", "required": True}}, supports_check_mode=True)
    try:
        driver = link.start_driver(module.params["plan"], module.check_mode)
    except (HostError, OSError) as error:
        module.fail_json(msg=f"On the driver: {error}")
    module.exit_json(changed=False, driver=driver)


if __name__ == "__main__":
    main()
