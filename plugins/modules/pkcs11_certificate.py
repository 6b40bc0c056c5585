#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: pkcs11_certificate
short_description: Manage keys in PKCS#11 tokens or files, and their certificates
description:
  - Generates a key in the token, sensitive and not extractable, and verifies those attributes from a new process. It
    can also import a key, or adopt an existing key with that label. An existing key is never replaced.
  - A key is imported once, and a certificate never gives way to one that was issued earlier.
  - Self-signs a certificate, or makes a request and later installs the CA's certificate and chain. A certificate is
    checked against the key before it is installed, in the token and in C(/etc/zlinux-crypto/certificates).
  - A run with nothing to change does not log in to any token.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.keys.certificates
"""

EXAMPLES = r"""
- name: Generate a key in the ICA token and ask the CA for its certificate
  zlinux.crypto.pkcs11_certificate:
    request_dir: requests
    certificates:
      - name: www
        token: {name: main, type: ica, user_pin: "{{ vault_user_pin }}"}
        key: rsa-3072
        names: [shop.example.com]
        issuer: ca
"""

RETURN = r"""
certificates:
  description: The certificates by name, as M(zlinux.crypto.pkcs11_certificate_info) returns them.
  returned: success
  type: dict
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.certificates import converge as step


def main() -> None:
    entry.run_change(step.OPTIONS, step.converge)


if __name__ == "__main__":
    main()
