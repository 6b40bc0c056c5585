#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: benchmark_info
short_description: Find out which of the benchmark's set-ups and tools a host has
description:
  - Reports for OpenSSL and for JSSE which set-ups can be measured (software, CPACF, CPACF with cards, and a
    temporary token), and why the others cannot. Also reports whether the host is emulated or virtual.
extends_documentation_fragment:
  - zlinux.crypto.common.query
options:
  token_type:
    description:
      - The type of the temporary token. V(auto) takes the first of V(ica), V(soft) and V(softhsm) that the host
        supports.
    type: str
    choices: [auto, ica, soft, softhsm]
    default: auto
  interface:
    description: How OpenSSL accesses the token. V(auto) uses the engine if it is installed, and otherwise the provider.
    type: str
    choices: [auto, engine, provider]
    default: auto
  java_home:
    description: The Java runtime. By default the one on the PATH.
    type: path
"""

EXAMPLES = r"""
- name: Find out whether the cards can be measured
  zlinux.crypto.benchmark_info:
  register: found
  failed_when: not found.benchmark.setups.openssl.cards.available
"""

RETURN = r"""
benchmark:
  description:
    - The C(setups) under C(openssl) and C(jsse). Each says whether it is C(available), and C(how) it is built or the
      C(reason) why not.
    - The C(token_type) that would be used, the versions of the C(tools), and the C(platform), whose C(kind) is
      V(native), V(virtual), V(emulated) or V(unknown).
  returned: success
  type: dict
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.benchmark import setups


def main() -> None:
    query.run(setups.CHOICE_OPTIONS, lambda options: {"benchmark": setups.Host(options).describe()})


if __name__ == "__main__":
    main()
