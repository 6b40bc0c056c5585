#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: pkcs11_token_backup
short_description: Back up tokens on their host, and fetch encrypted archives of them
description:
  - Each call takes a new backup, unless O(newest) is set. These backups are never pruned. It does not log in to any
    token or interrupt any service.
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
    description: The password that encrypts the archives. By default each token's user PIN and SO PIN together.
    type: str
    version_added: 1.1.0
  archive_keys:
    description: Internal. Each archive's keys, which the controller derives and sends instead of O(password).
    type: dict
    version_added: 2.0.0
  newest:
    description: Whether to use a token's newest backup, if it has one, instead of taking a new one.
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
  description: The folder of each backup on the host, by token name.
  returned: success
  type: dict
archives:
  description: The path of each archive on the controller, by token name.
  returned: success
  type: dict
  version_added: 1.1.0
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import token_backup as step


def main() -> None:
    entry.run_change(step.OPTIONS, step.converge)


if __name__ == "__main__":
    main()
