#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: pkcs11_certificate_info
short_description: Read managed keys and certificates without logging in
description: Reports where each key is, how it is protected, and which certificate or request belongs to it.
extends_documentation_fragment:
  - zlinux.crypto.common.query
  - zlinux.crypto.keys.certificate_references
"""

EXAMPLES = r"""
- name: Get the URI of a key
  zlinux.crypto.pkcs11_certificate_info:
    certificates:
      - {name: www, token: {name: main, type: ica}}
  register: found
"""

RETURN = r"""
certificates:
  description: The state of each entry of O(certificates), by name.
  returned: success
  type: dict
  contains:
    state:
      description:
        - V(absent), V(requested) from a CA, V(installed), or V(mismatched) if the certificate does not match its key.
      type: str
    key:
      description:
        - The key's C(spec), C(fingerprint), C(token), C(location) (a PKCS#11 URI or a path), and C(protection) as read
          from the token.
      type: dict
    path:
      description: The file of the certificate and its chain.
      type: str
    certificate:
      description:
        - The certificate's C(subject), C(issuer), C(serial), C(names), C(not_after), C(days_left) and C(fingerprint).
      type: dict
    pem:
      description: The certificate and its chain.
      type: str
    request:
      description: The pending signing request, in PEM form.
      type: str
    spare_keys:
      description: The fingerprints of its retired keys, and of one that waits for its certificate.
      type: list
      elements: str
      version_added: 2.0.0
    history:
      description: Internal. The fingerprints of its earlier certificates and keys, and of those that were stolen.
      type: dict
      version_added: 2.0.0
hardware:
  description: The host's C(architecture), whether it is C(ibm_z), its C(cards) and the C(libica_counters).
  returned: success
  type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.certificates import installed as step


def main() -> None:
    query.run(step.OPTIONS, step.query)


if __name__ == "__main__":
    main()
