#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: ibmca_info
short_description: Read the state of ibmca
description: Reports what is installed, what would help on this machine, and whether the system's OpenSSL loads ibmca.
extends_documentation_fragment:
  - zlinux.crypto.common.query
  - zlinux.crypto.common.ibmca_choice
"""

EXAMPLES = r"""
- name: Find out whether the distribution has switched ibmca on
  zlinux.crypto.ibmca_info:
  register: found
"""

RETURN = r"""
ibmca:
  description:
    - Whether ibmca is C(available), or the C(reason) why not.
    - The paths of its C(provider) and C(engine), the C(helpful_algorithms), its C(system_wide) use, and the C(services)
      that load it. C(trial) is the state of a system-wide change that is not confirmed yet.
    - The C(interface), C(algorithms) and C(service_config) text that result from the options.
  returned: success
  type: dict
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import crypto_facts, query
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.ibmca import state


def read(options: Record) -> Record:
    return {"ibmca": crypto_facts.ibmca_state(options["interface"], options["algorithms"])}


def main() -> None:
    query.run(state.CHOICE_OPTIONS, read)


if __name__ == "__main__":
    main()
