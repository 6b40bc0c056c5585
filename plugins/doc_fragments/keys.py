# SPDX-License-Identifier: GPL-3.0-or-later
"""The options that declare tokens and certificates."""

from ..plugin_utils._shared_docs import filled


@filled
class ModuleDocFragment:
    TOKENS = r"""
options:
  tokens:
    description: The tokens to work on.
    type: list
    elements: dict
    required: true
    suboptions:
      same_as: token_login
      so_pin:
        description: The security officer (SO) PIN, in quotes. If not given, the SO PIN is not changed.
        type: raw
      previous_user_pin:
        description: The user PIN that the token has now. Not needed if a managed service has it in a PIN file.
        type: raw
      previous_so_pin:
        description: The SO PIN that the token has now.
        type: raw
      prove_pin:
        description:
          - Allows one login attempt with a PIN that differs from the last verified one. Use it after a PIN was changed
            by hand.
        type: bool
        default: false
"""

    NEW_TOKENS = r"""
options:
  tokens:
    description: The tokens to work on.
    type: list
    elements: dict
    required: true
    suboptions:
      same_as: token_login
      so_pin:
        description: The security officer (SO) PIN, in quotes. Not needed to adopt a token that is already set up.
        type: raw
      prove_pin:
        description:
          - Allows one login attempt with a PIN that differs from the last verified one. Use it after a PIN was changed
            by hand.
          - Also logs in once to clear the count of failed logins.
        type: bool
        default: false
"""

    TOKEN = r"""
options:
  token:
    suboptions:
      same_as: token_login
"""

    TOKEN_REFERENCES = r"""
options:
  tokens:
    suboptions:
      same_as: token_reference
"""

    CERTIFICATE_REFERENCES = r"""
options:
  certificates:
    description: Certificates that M(zlinux.crypto.pkcs11_certificate) manages.
    type: list
    elements: dict
    default: []
    suboptions:
      same_as: certificate_reference
"""

    CERTIFICATES = r"""
options:
  request_dir:
    description: A folder on the controller in which to save certificate signing requests, as C(HOST-NAME.csr).
    type: path
  certificates:
    description: The certificates to work on.
    type: list
    elements: dict
    required: true
    suboptions:
      same_as: certificate_login
      key:
        description: The key's type and size. If not given, a new key is V(rsa-3072) and any existing key is accepted.
        type: str
        choices: [rsa-2048, rsa-3072, rsa-4096, ec-p256, ec-p384, ec-p521]
      names:
        description: Host names and IP addresses, as subject alternative names.
        type: list
        elements: str
        default: []
      subject:
        description:
          - Any of C(C), C(ST), C(L), C(O), C(OU) and C(CN). The first name that is short enough is the default C(CN).
          - If not given, a certificate keeps the subject of the one that it follows.
        type: dict
      digest:
        description: The hash algorithm that signs a self-signed certificate or a request.
        type: str
        choices: [sha256, sha384, sha512]
        default: sha256
      days:
        description: Days for which a new self-signed certificate is valid.
        type: int
        default: 365
      issuer:
        description:
          - V(ca) creates a signing request and waits until a certificate is supplied.
          - V(self) self-signs, even if that replaces a certificate from a CA.
          - If not given, a certificate is self-signed unless one from a CA is supplied or installed.
        type: str
        choices: [self, ca]
      awaited_file:
        description:
          - The file in which the CA's certificate is expected, if it does not exist yet. It is reported as pending.
        type: str
        version_added: 1.1.0
      due:
        description:
          - Internal. Whether to create a renewal request, when the controller gets the certificate from the CA during
            the run.
          - If this is set, a supplied certificate is treated as the CA's reply, and is installed whatever its dates.
        type: bool
        version_added: 1.1.0
      by_acme:
        description: Internal. Whether the request is for an ACME CA, which allows only a host name as the C(CN).
        type: bool
        version_added: 2.0.0
      stolen_keys:
        description: Internal. The fingerprints of stolen keys. A renewal records them, and replaces one that is in use.
        type: list
        elements: str
        version_added: 2.0.0
      install_older:
        description: Whether to install a supplied certificate even if the installed one was issued later.
        type: bool
        version_added: 2.0.0
      key_transport:
        description:
          - Whether a new RSA key in a CCA or EP11 token may decrypt. The legacy suites with RSA key transport need
            that.
          - Keys in other token types may always decrypt.
        type: bool
        version_added: 1.1.0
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
        description: The password of the file in C(import_path).
        type: str
      import_password_file:
        description: A file on the host. Each of its lines is tried as the password of C(import_path).
        type: path
        version_added: 1.1.0
      import_password_command:
        description: A command on the host that prints the password of C(import_path).
        type: list
        elements: str
        version_added: 1.1.0
      import_tool:
        description: The path of C(gskcapicmd), if C(import_path) is a GSKit key database.
        type: path
        version_added: 1.1.0
      import_label:
        description: The key's label in that key database, or its alias in a Java key store.
        type: str
        version_added: 1.1.0
      import_service:
        description: Internal. The Java server whose JDK reads C(import_path), and whose configuration has its password.
        type: dict
        version_added: 2.0.0
      certificate_files:
        description:
          - Files on the host that hold the certificate and its chain. Each entry has a C(path).
          - If an entry also has a C(pem) that holds the key's certificate, that is used and the file is not read.
        type: list
        elements: dict
        default: []
        version_added: 1.1.0
"""
