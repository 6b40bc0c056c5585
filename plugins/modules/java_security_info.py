#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: java_security_info
short_description: Find the Java runtimes and their providers
description: Looks on the PATH and in the usual folders, and tells IBM's SDK, Semeru and OpenJDK apart.
extends_documentation_fragment:
  - zlinux.crypto.common.query
options:
  homes:
    description: Further folders to look at.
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
    - Each with its C(home), C(vendor), C(version), C(major), C(security_file), C(providers), C(gap_in_providers),
      C(crypto_policy) and whether it obeys the C(system_policy).
  returned: success
  type: list
hardware: {description: "C(architecture), C(ibm_z), C(cards) and C(libica_counters).", returned: success, type: dict}
"""

from ..module_utils._jobs import entry
from ..module_utils._services.java import jdks

OPTIONS = {"homes": {"type": "list", "elements": "path", "default": []}}


def main() -> None:
    entry.run_query(OPTIONS, lambda options: {"jdks": [jdk.describe() for jdk in jdks.find_all(options["homes"])]})


if __name__ == "__main__":
    main()
