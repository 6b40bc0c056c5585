#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: journal_info
short_description: List the runs in the host's journal, and its token backups
description:
  - Returns the run ids for M(zlinux.crypto.rollback) and the backup names for M(zlinux.crypto.pkcs11_token_restore).
extends_documentation_fragment:
  - zlinux.crypto.common.query
"""

EXAMPLES = r"""
- name: Read the journal
  zlinux.crypto.journal_info:
  register: journal
"""

RETURN = r"""
runs:
  description:
    - The runs, oldest first. Each has its id as C(run), when it C(started), and as C(standing) its changes that have
      not been rolled back.
  returned: success
  type: list
  elements: dict
backups:
  description:
    - The backups, newest first. Each has its C(name), C(path), C(token), C(label), C(taken), C(on_request) and
      C(objects).
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.rollback import listing as step


def main() -> None:
    query.run(step.OPTIONS, step.query, with_hardware=False)


if __name__ == "__main__":
    main()
