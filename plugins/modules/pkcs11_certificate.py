#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: pkcs11_certificate
short_description: Keep keys in PKCS#11 tokens or files, with their certificates
version_added: 0.1.0
author: zlinux.crypto maintainers (!UNKNOWN)
description:
  - Generates a key in the token, sensitive and not extractable, and reads that back from a new process. It can also
    import a key, or adopt the one that has the label. An existing key is never replaced.
  - Self-signs a certificate, or makes a request and later installs the CA's certificate and chain. A certificate is
    checked against the key before it is installed, in the token and in C(/etc/zlinux-crypto/certificates).
  - A converged run logs in to no token.
extends_documentation_fragment:
  - zlinux.crypto.common
  - zlinux.crypto.common.change
options:
  request_dir:
    description: A folder on the controller in which to save requests, as C(HOST-NAME.csr).
    type: path
  certificates:
    description: The certificates.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: Names the certificate and its files.
        type: str
        required: true
      label:
        description: The key's label in the token. By default the name. It must be unique there.
        type: str
      token:
        description: The token that holds the key. Without one the key is in a file.
        type: dict
        suboptions:
          name:
            description: Names the token. A new token without a label gets it as its label.
            type: str
            required: true
          type:
            description: The kind of token. Without it, a token that exists is found by its label.
            type: str
            choices: [ica, cca, ep11, soft, softhsm]
          label:
            description: The token's label. Without it, an openCryptoki token keeps the label that it has.
            type: str
          slot:
            description: Chooses among several openCryptoki slots of one type.
            type: int
          user_pin:
            description: The user PIN, as text. The ICA and soft tokens take 4 to 8 bytes.
            type: raw
            required: true
      key:
        description: The kind of key. If not given, a new key is V(rsa-3072) and an existing one is accepted.
        type: str
        choices: [rsa-2048, rsa-3072, rsa-4096, ec-p256, ec-p384, ec-p521]
      names:
        description: Host names and IP addresses, as subject alternative names.
        type: list
        elements: str
        default: []
      subject:
        description: Any of C(C), C(ST), C(L), C(O), C(OU) and C(CN). The first name is the default C(CN).
        type: dict
      digest:
        description: The hash of a self-signed certificate or a request.
        type: str
        choices: [sha256, sha384, sha512]
        default: sha256
      days:
        description: How long a new self-signed certificate is valid.
        type: int
        default: 365
      issuer:
        description:
          - V(ca) makes a request until a certificate is supplied.
          - V(self) self-signs, even in place of a CA's certificate.
          - If not given, a certificate is self-signed unless one from a CA is supplied or installed.
        type: str
        choices: [self, ca]
      certificate_pem:
        description: The certificate to install and its chain, in any order.
        type: str
      import_pem:
        description: A key to import, as unencrypted PKCS#8 PEM.
        type: str
      import_path:
        description: A PEM or PKCS#12 file on the host to import. Its certificates are used unless others are supplied.
        type: path
      import_password:
        description: The password of that file.
        type: str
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
  description: By name, what M(zlinux.crypto.pkcs11_certificate_info) returns.
  returned: success
  type: dict
actions:
  description: What was changed, or in check mode would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils import _module
from ..module_utils._certificates import converge, installed
from ..module_utils._pkcs11 import discovery
from ..module_utils._x509 import issue, keys

CERTIFICATE_OPTIONS = {
    **installed.REFERENCE_OPTIONS,
    "token": {"type": "dict", "no_log": False, "options": discovery.LOGIN_OPTIONS},
    "key": {"type": "str", "choices": keys.SPECS, "no_log": False},
    "names": {"type": "list", "elements": "str", "default": []},
    "subject": {"type": "dict"},
    "digest": {"type": "str", "choices": list(issue.DIGESTS), "default": "sha256"},
    "days": {"type": "int", "default": 365},
    "issuer": {"type": "str", "choices": ["self", "ca"]},
    "certificate_pem": {"type": "str"},
    "import_pem": {"type": "str", "no_log": True},
    "import_path": {"type": "path"},
    "import_password": {"type": "str", "no_log": True},
}
OPTIONS = {
    "request_dir": {"type": "path"},
    "certificates": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": CERTIFICATE_OPTIONS,
        "mutually_exclusive": [["import_pem", "import_path"]],
    },
}


def main() -> None:
    _module.run_change(OPTIONS, lambda change, options: converge.converge(change, options["certificates"]))


if __name__ == "__main__":
    main()
