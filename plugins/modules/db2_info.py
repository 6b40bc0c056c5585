#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: db2_info
short_description: Read the settings of a Db2 instance
description:
  - Reads the registry variables and the configuration. It connects to each listed database, which activates an idle
    one.
extends_documentation_fragment:
  - zlinux.crypto.common.query
options:
  instance:
    description: The instance's owner.
    type: str
    required: true
  databases:
    description: The databases whose settings to read as well.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Read the instance and one database
  zlinux.crypto.db2_info:
    instance: db2inst1
    databases: [tradedb]
  register: found
"""

RETURN = r"""
db2:
  description:
    - The instance's C(registry), C(dbm) and C(databases). C(deferred) lists the parameters that are not in effect yet.
  returned: success
  type: dict
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._services.db2 import clp, plan

OPTIONS = {
    "instance": {"type": "str", "required": True},
    "databases": {"type": "list", "elements": "str", "default": []},
}


def read(options: Record) -> Record:
    names = plan.parse({"registry": {}, "dbm": {}, "databases": dict.fromkeys(options["databases"])})["databases"]
    return {"db2": clp.Instance(options["instance"]).read(list(names))}


def main() -> None:
    query.run(OPTIONS, read)


if __name__ == "__main__":
    main()
