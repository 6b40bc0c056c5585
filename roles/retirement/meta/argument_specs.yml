---
argument_specs:
  main:
    short_description: Remove key files, certificates and tokens
    version_added: 1.1.0
    description:
      - Removes the tokens and certificates that have C(state=absent), and the key files that have C(remove_key_file).
        Run it after the service roles. It takes a backup first, and destroys nothing that a server still uses.
    options:
      zlinux_certificates:
        description: The certificates, as for the role C(pkcs11_certificate).
        type: dict
      zlinux_tokens:
        description: The tokens, as for the role C(pkcs11_token).
        type: dict
      zlinux_allow:
        description: The disruptive actions that are allowed. Removing a certificate or a token needs V(destroy_keys).
        type: list
        elements: str
      zlinux_key_file_days:
        description:
          - For how many days a key file that is removed now can be brought back. The first run after that erases its
            copy. With V(0), no copy is kept.
        type: int
        default: 30
        version_added: 2.0.0
      zlinux_erase_key_files:
        description: For one run, the removed key files whose copies to erase at once, by certificate or path.
        type: list
        elements: str
        default: []
        version_added: 2.0.0
      zlinux_remove_key_files_again:
        description: For one run, the key files to remove although they were brought back, by certificate or path.
        type: list
        elements: str
        default: []
        version_added: 2.0.0
      zlinux_discover_exclude_ports:
        description: Local ports to skip when checking which keys are still served.
        type: list
        elements: int
        default: []
