#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: certificate_renewal
short_description: Renew the certificates that expire soon
description:
  - Self-signs a new certificate, or creates a signing request and installs the CA's certificate on a later call. The
    copy in the token, the file and the services' copies change together, with one reload or restart. If a service then
    fails its handshakes, the previous certificate and key are restored.
  - The old key is kept. Run M(zlinux.crypto.certificate_confirmation) afterwards to complete the renewal.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.keys.certificates
options:
  within_days:
    description:
      - Renews a certificate that expires within this many days. A certificate supplied by the CA is installed
        regardless.
      - By default it renews when 30 days or a third of the certificate's lifetime are left, whichever is less.
    type: int
  new_key:
    description: Whether the renewed certificate gets a new key, of the declared type.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Renew with new keys
  zlinux.crypto.certificate_renewal:
    certificates: "{{ lookup('zlinux.crypto.resolved', 'renewals') }}"
    new_key: true
"""

RETURN = r"""
certificates:
  description: By name, what M(zlinux.crypto.pkcs11_certificate_info) returns, with the renewal's C(request).
  returned: success
  type: dict
not_renewed:
  description: By name, why a certificate was not renewed.
  returned: success
  type: dict
  version_added: 2.0.0
roles:
  description: The roles that have to run next, to rebuild their products' key stores.
  returned: success
  type: list
  elements: str
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import renewal as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
