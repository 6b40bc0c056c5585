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
        description: The disruptive actions that are allowed. Destroying a key needs V(destroy_keys).
        type: list
        elements: str
      zlinux_discover_exclude_ports:
        description: Local ports to skip when checking which keys are still served.
        type: list
        elements: int
        default: []
