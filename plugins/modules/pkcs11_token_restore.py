#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: pkcs11_token_restore
short_description: Restore a token from a backup
description:
  - Stops the services that use the token's library, backs up the current state, restores the backup, logs in once, and
    starts and checks the services. It also works if the token is damaged or missing.
  - Where the backup has another key for one of the O(certificates), that certificate and its services get the backup's
    key and certificate.
  - A backup has the PINs that the token had when it was taken. If they have changed since, give them as
    C(previous_user_pin) and C(previous_so_pin). The restored token then gets the current PINs.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.keys.tokens
  - zlinux.crypto.keys.certificate_references
options:
  certificates:
    version_added: 2.0.0
  backups:
    description:
      - The backup to restore, by token name. Give a backup's name, the absolute path of its folder on the host, or
        V(latest).
    type: dict
    required: true
  archives:
    description:
      - The contents of an archive to restore, by token name. The token's entry in O(backups) is then used only as the
        archive's name.
    type: dict
    default: {}
    version_added: 1.1.0
  password:
    description: The password of the archives, if they were not encrypted with the PINs.
    type: str
    version_added: 1.1.0
  archive_keys:
    description: Internal. Each archive's keys, which the controller derives and sends instead of O(password).
    type: dict
    version_added: 2.0.0
  discard_newer:
    description:
      - Allows restoring a backup that lacks keys or certificates that the token has now. Those are saved in a new
        backup first.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Restore the token main
  zlinux.crypto.pkcs11_token_restore:
    tokens: "{{ lookup('zlinux.crypto.resolved', 'tokens_to_rotate') }}"
    certificates: "{{ lookup('zlinux.crypto.resolved', 'certificate_references') }}"
    backups:
      main: latest
"""

RETURN = r"""
needs_site:
  description: Whether a token was restored from an archive and no running service uses it. Run C(zlinux.crypto.site).
  returned: success
  type: bool
  version_added: 1.1.0
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import backup_restore as step
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
