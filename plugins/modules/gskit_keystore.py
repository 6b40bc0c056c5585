#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: gskit_keystore
short_description: Manage a CMS key database, its stash file and its signer certificates
description:
  - Changes a copy of the database, and then replaces the original with it. Unmanaged certificates are kept.
  - gskcapicmd takes a new password only as an argument, where other users of the host can see it for a moment.
extends_documentation_fragment:
  - zlinux.crypto.common.change
options:
  home:
    description: The installation folder of IBM HTTP Server.
    type: str
    default: /opt/IBM/HTTPServer
  path:
    description: The C(.kdb) file.
    type: str
    required: true
  password:
    description: The password of a database that has no stash file. By default a new database gets a random password.
    type: str
  reader:
    description: A user whose group may read a new database.
    type: str
  signers:
    description:
      - The certificates to trust, in PEM form. One that an earlier call added is removed when it is no longer listed.
    type: list
    elements: str
    default: []
  key_file_certificates:
    description: Certificates of M(zlinux.crypto.pkcs11_certificate) whose key files are to be imported.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Trust the bank's CA
  zlinux.crypto.gskit_keystore:
    path: /opt/IBM/HTTPServer/ssl/key.kdb
    signers: ["{{ lookup('ansible.builtin.file', 'ca.pem') }}"]
"""

RETURN = r"""
labels:
  description: The labels in the database.
  returned: success
  type: list
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._services.ihs import key_database as step


def main() -> None:
    entry.run_change(step.OPTIONS, step.converge)


if __name__ == "__main__":
    main()
