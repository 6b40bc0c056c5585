#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: acme_orders
short_description: Keep the record of the host's open ACME orders
version_added: 1.2.0
description: Internal. Used by the role C(issuance), so that any controller can continue an interrupted order.
extends_documentation_fragment:
  - zlinux.crypto.common.change
options:
  save:
    description: The parts of the record to replace.
    type: dict
"""

EXAMPLES = r"""
- name: Read the record
  zlinux.crypto.acme_orders:
"""

RETURN = r"""
record:
  description: The C(orders) by certificate, and the challenges that are C(unfinished).
  returned: success
  type: dict
"""

from ..module_utils._jobs import entry
from ..module_utils._stack import open_orders as step


def main() -> None:
    entry.run_change(step.OPTIONS, step.converge, repairs=False)


if __name__ == "__main__":
    main()
