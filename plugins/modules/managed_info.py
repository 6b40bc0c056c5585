#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: managed_info
short_description: List the roles that have set up a service on the host
version_added: 1.1.0
description:
  - Internal. A service role with no declared sites calls this first, and stops if it has never set up its service on
    the host.
extends_documentation_fragment:
  - zlinux.crypto.common.query
"""

EXAMPLES = r"""
- name: See which services the collection manages
  zlinux.crypto.managed_info:
"""

RETURN = r"""
roles: {description: The names of the roles., returned: success, type: list, elements: str}
"""

from ..module_utils._jobs import entry
from ..module_utils._stack import managed as step


def main() -> None:
    entry.run_query(step.OPTIONS, step.query, with_hardware=False)


if __name__ == "__main__":
    main()
