#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: pkcs11_token_backup
short_description: Copy the folders of tokens on their host
description:
  - Each call takes a new backup, which is never pruned. It logs in to no token and disturbs no service.
  - M(zlinux.crypto.journal_info) lists the backups.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.keys.tokens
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
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
"""

from ..module_utils._jobs import entry
from ..module_utils._keys.pkcs11 import discovery
from ..module_utils._stack import token_restore


def main() -> None:
    entry.run_change(discovery.LIST_OPTIONS, lambda change, options: token_restore.back_up(change, options["tokens"]))


if __name__ == "__main__":
    main()
