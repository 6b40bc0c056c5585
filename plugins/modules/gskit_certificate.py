#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: gskit_certificate
short_description: Have GSKit make a key and certificate in a token
description:
  - Self-signed, or by a request whose answer a later call receives. An existing key is never replaced.
  - gskcapicmd takes the PIN only as an argument, where other users of the host can see it.
    M(zlinux.crypto.pkcs11_certificate) has no such weakness.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.keys.token
options:
  home:
    description: IBM HTTP Server's folder.
    type: str
    default: /opt/IBM/HTTPServer
  request_dir:
    description: A folder on the controller in which to save the request, as C(HOST-NAME.csr).
    type: path
  name:
    description: Names the certificate's files on the host.
    type: str
    required: true
  label:
    description: The key's label in the token. By default the name.
    type: str
  token:
    description: The token. Its PIN must have been proved.
    type: dict
    required: true
  names:
    description: The host names and addresses. The first is the common name.
    type: list
    elements: str
    required: true
  subject:
    description: Further parts of the subject, such as C(O) and C(C).
    type: dict
  key:
    description: The key's kind.
    type: str
    choices: [rsa-2048, rsa-3072, rsa-4096]
    default: rsa-3072
  digest:
    description: The signature's digest.
    type: str
    choices: [sha256, sha384, sha512]
    default: sha256
  days:
    description: How long a self-signed certificate lasts.
    type: int
    default: 365
  issuer:
    description: With V(ca) a request is made.
    type: str
    choices: [self, ca]
  awaited_file:
    description: The file named for the CA's answer, while it is missing. It is reported as pending.
    type: str
    version_added: 1.1.0
  certificate_pem:
    description: The CA's answer, with its chain.
    type: str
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
pending: {description: Each C(change) not made and what it C(waits_for)., returned: always, type: list}
"""

from ..module_utils._jobs import entry
from ..module_utils._services.ihs import token_certificate as step


def main() -> None:
    entry.run_change(step.OPTIONS, step.converge)


if __name__ == "__main__":
    main()
