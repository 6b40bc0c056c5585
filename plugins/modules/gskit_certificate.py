#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: gskit_certificate
short_description: Create a key and certificate in a token with GSKit
description:
  - Self-signs the certificate, or creates a signing request and installs the CA's certificate on a later call. An
    existing key is never replaced.
  - gskcapicmd takes the PIN only on its command line, where other users of the host can see it. Use
    M(zlinux.crypto.pkcs11_certificate) to avoid that.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.keys.token
options:
  home:
    description: The installation folder of IBM HTTP Server.
    type: str
    default: /opt/IBM/HTTPServer
  request_dir:
    description: A folder on the controller in which to save the request, as C(HOST-NAME.csr).
    type: path
  name:
    description: The certificate's name, which is also used for its files on the host.
    type: str
    required: true
  label:
    description: The key's label in the token. By default the name.
    type: str
  token:
    description:
      - The token that holds the key. Its PIN must already be verified, for example by M(zlinux.crypto.pkcs11_token).
    type: dict
    required: true
  names:
    description: The host names and addresses. The first is the common name.
    type: list
    elements: str
    required: true
  subject:
    description: Additional fields of the subject, such as C(O) and C(C).
    type: dict
  key:
    description: The key's type and size.
    type: str
    choices: [rsa-2048, rsa-3072, rsa-4096]
    default: rsa-3072
  digest:
    description: The signature's digest.
    type: str
    choices: [sha256, sha384, sha512]
    default: sha256
  days:
    description: Days for which a self-signed certificate is valid.
    type: int
    default: 365
  issuer:
    description: V(ca) creates a signing request. Otherwise the certificate is self-signed.
    type: str
    choices: [self, ca]
  awaited_file:
    description:
      - The file in which the CA's certificate is expected, if it does not exist yet. It is reported as pending.
    type: str
    version_added: 1.1.0
  certificate_pem:
    description: The certificate from the CA and its chain, in PEM form.
    type: str
  signers:
    description: Further certificates of CAs, in PEM form. GSKit needs the whole chain, with the self-signed root.
    type: list
    elements: str
    default: []
    version_added: 2.0.0
"""

EXAMPLES = r"""
- name: Make a self-signed certificate in the ICA token
  zlinux.crypto.gskit_certificate:
    name: ihscert
    names: [www.example.com]
    token: {name: main, type: ica, user_pin: "{{ vault_user_pin }}"}
"""

RETURN = r"""
certificates:
  description: By name, what M(zlinux.crypto.pkcs11_certificate_info) returns, with the C(request) for the CA.
  returned: success
  type: dict
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._services.ihs import token_certificate as step


def main() -> None:
    entry.run_change(step.OPTIONS, step.converge)


if __name__ == "__main__":
    main()
