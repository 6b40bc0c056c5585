---
argument_specs:
  main:
    short_description: Remove key files, certificates and tokens
    description:
      - "Acts on C(state: absent) and C(remove_key_file), once the services' roles have run. It takes a backup first,
        and destroys nothing that a server still uses."
    options:
      zlinux_certificates:
        description: As for the role C(pkcs11_certificate).
        type: dict
      zlinux_tokens:
        description: As for the role C(pkcs11_token).
        type: dict
      zlinux_allow:
        description: Destroying a key needs V(destroy_keys).
        type: list
        elements: str
      zlinux_discover_exclude_ports:
        description: Local ports that are not asked which key they serve.
        type: list
        elements: int
        default: []
