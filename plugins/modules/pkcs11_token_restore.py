#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: pkcs11_token_restore
short_description: Put a backup in the place of a token
description:
  - Stops the services that use the token's library, copies what is there now, restores the backup, logs in once, and
    starts and probes the services. The token may be damaged or gone.
  - A backup has the PINs of its day. Give those as the previous PINs, and the token is moved on to the present ones.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.keys.tokens
options:
  backups:
    description: By the token's name, a backup's name, the absolute path of its folder on the host, or V(latest).
    type: dict
    required: true
  archives:
    description: By the token's name, the text of an archive to restore. Its entry in O(backups) then only names it.
    type: dict
    default: {}
    version_added: 1.1.0
  password:
    description: What the archives were encrypted with, if not with the PINs.
    type: str
    version_added: 1.1.0
  discard_newer:
    description: Allows a backup that lacks keys or certificates which the token has now. They stay in a new backup.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Restore the token main
  zlinux.crypto.pkcs11_token_restore:
    tokens: "{{ lookup('zlinux.crypto.resolved', 'tokens_to_rotate') }}"
    backups:
      main: latest
"""

RETURN = r"""
needs_site: {description: An archive has brought a token that no service uses yet., returned: success, type: bool}
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
"""

import functools

from ..module_utils._jobs import entry
from ..module_utils._jobs.products import PIN_STORES
from ..module_utils._keys.pkcs11 import discovery
from ..module_utils._stack import token_restore

OPTIONS = {
    **discovery.LIST_OPTIONS,
    **entry.CONSENT_OPTIONS,
    "backups": {"type": "dict", "required": True},
    "archives": {"type": "dict", "default": {}},
    "password": {"type": "str", "no_log": True},
    "discard_newer": {"type": "bool", "default": False},
}


def main() -> None:
    entry.run_change(OPTIONS, functools.partial(token_restore.restore, stores=PIN_STORES))


if __name__ == "__main__":
    main()
