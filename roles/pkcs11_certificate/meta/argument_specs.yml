---
argument_specs:
  main:
    short_description: Provide keys and their certificates
    description:
      - Generates, imports or adopts keys in tokens or files, and self-signs, requests or installs their certificates.
    options:
      zlinux_certificates:
        description: The certificates by name. The entry point C(certificate) lists their settings.
        type: dict
        default: {}
      zlinux_tokens:
        description: The tokens that the certificates name, as for the role C(pkcs11_token).
        type: dict
      zlinux_request_dir:
        description: The folder on the controller in which requests for a CA are saved.
        type: path
        default: zlinux-requests
  certificate:
    short_description: The settings of each certificate in zlinux_certificates
    description: These are keys of each entry, not variables. Do not run this entry point.
    options:
      token:
        description: A name in C(zlinux_tokens). Without it the key is a file that only root reads.
        type: str
      state:
        description: V(absent) backs the key up and destroys it. That needs V(destroy_keys) in C(zlinux_allow).
        type: str
        choices: [present, absent]
        default: present
        version_added: 1.1.0
      label:
        description: The key's label in the token. By default the certificate's name.
        type: str
      key:
        description: The key's type and size. A new key is V(rsa-3072) by default.
        type: str
        choices: [rsa-2048, rsa-3072, rsa-4096, ec-p256, ec-p384, ec-p521]
      names:
        description: Host names and IP addresses, as subject alternative names.
        type: list
        elements: str
        default: []
      subject:
        description: Any of C(C), C(ST), C(L), C(O), C(OU) and C(CN), which is the first name by default.
        type: dict
      digest:
        description: The hash algorithm that signs a request or a self-signed certificate.
        type: str
        choices: [sha256, sha384, sha512]
        default: sha256
      days:
        description: Days for which a new self-signed certificate is valid.
        type: int
        default: 365
      issuer:
        description:
          - V(ca) creates a signing request for your CA. V(acme) has the role C(issuance) order the certificate.
          - V(self) self-signs, even if that replaces a certificate from a CA.
        type: str
        choices: [self, ca, acme]
      certificate:
        description: The certificate to install. A file on the controller, in PEM, DER or PKCS#7 form.
        type: str
      chain:
        description:
          - A file on the controller with the certificates of its issuers.
          - Of two issuers with one name, the signature decides, and then the later expiry. Other certificates are left
            out, with a warning.
        type: str
      import_key:
        description: A key to import. A file in PEM, DER or PKCS#12 form.
        type: str
      import_password:
        description: The password of C(import_key), in quotes.
        type: raw
      import_password_file:
        description: With C(remote_src), a file on the host. Each of its lines is tried as that password.
        type: str
        version_added: 1.1.0
      import_password_command:
        description:
          - With C(remote_src), a command that prints that password on the host.
          - It runs as root, in check mode too.
        type: list
        elements: str
        version_added: 1.1.0
      import_label:
        description:
          - With C(remote_src), the key's alias in a Java key store, or its label in a GSKit key database.
          - A key database needs its stash beside it, and no password.
        type: str
        version_added: 1.1.0
      import_service:
        description:
          - With C(remote_src), the name of the Liberty server, Tomcat server or Java service whose key store
            C(import_key) is. Its own JDK reads the store, with the password from its configuration.
        type: str
        version_added: 2.0.0
      remote_src:
        description:
          - Whether C(import_key) is a PEM, PKCS#12, JKS or JCEKS file on the host.
          - C(certificate) and C(chain) can then be the absolute paths of PEM files there too.
          - If the controller has a file at such a path whose certificate fits the key, that one is used.
        type: bool
        default: false
      remove_key_file:
        description:
          - Whether to delete C(import_key) from the host, once the key is served from the token and the token is backed
            up. The file stays while something else is found to use it, or it holds more than the token does.
          - The playbook C(restore_key_file) and a rollback can bring it back for C(zlinux_key_file_days).
        type: bool
        default: false
        version_added: 1.1.0
      tool:
        description: V(gskit) generates the key with IBM HTTP Server's C(gskcapicmd).
        type: str
        choices: [gskit]
      owner:
        description: The person or team responsible for the key, for the report's key inventory.
        type: str
        version_added: 1.1.0
      purpose:
        description: What the key is used for, for the report's key inventory.
        type: str
        version_added: 1.1.0
