#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: pkcs11_token_backup
short_description: Back up tokens on their host, and fetch encrypted archives of them
description:
  - Each call takes a new backup, which is never pruned. It logs in to no token and disturbs no service.
  - M(zlinux.crypto.journal_info) lists the backups.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.keys.tokens
options:
  dest:
    description: A folder on the controller in which to save an encrypted archive of each backup.
    type: path
    version_added: 1.1.0
  password:
    description: What the archives are encrypted with. By default each token's user PIN and SO PIN together.
    type: str
    version_added: 1.1.0
  newest:
    description: Takes no new backup of a token that has one.
    type: bool
    default: false
    version_added: 1.1.0
"""

EXAMPLES = r"""
- name: Back up the declared tokens
  zlinux.crypto.pkcs11_token_backup:
    tokens: "{{ lookup('zlinux.crypto.resolved', 'tokens_to_rotate') }}"
"""

RETURN = r"""
backups:
  description: By the token's name, the backup's folder on the host.
  returned: success
  type: dict
archives:
  description: By the token's name, the archive's file on the controller.
  returned: success
  type: dict
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
"""

from ..module_utils._jobs import entry
from ..module_utils._keys.pkcs11 import discovery
from ..module_utils._stack import token_restore

OPTIONS = {
    **discovery.LIST_OPTIONS,
    "dest": {"type": "path"},
    "password": {"type": "str", "no_log": True},
    "newest": {"type": "bool", "default": False},
}


def main() -> None:
    entry.run_change(OPTIONS, token_restore.back_up)


if __name__ == "__main__":
    main()
