#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: java_security_info
short_description: Find the Java runtimes and their providers
description: Searches the PATH and the usual installation folders, and identifies IBM's SDK, Semeru and OpenJDK.
extends_documentation_fragment:
  - zlinux.crypto.common.query
options:
  homes:
    description: Additional folders to search.
    type: list
    elements: path
    default: []
"""

EXAMPLES = r"""
- name: List the runtimes
  zlinux.crypto.java_security_info:
  register: java
"""

RETURN = r"""
jdks:
  description:
    - The runtimes, each with its C(home), C(vendor), C(version), C(major), C(security_file), C(providers),
      C(gap_in_providers), C(crypto_policy) and whether it follows the C(system_policy).
  returned: success
  type: list
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._services.java import jdks

OPTIONS = {"homes": {"type": "list", "elements": "path", "default": []}}


def main() -> None:
    query.run(OPTIONS, lambda options: {"jdks": [jdk.describe() for jdk in jdks.find_all(options["homes"])]})


if __name__ == "__main__":
    main()
