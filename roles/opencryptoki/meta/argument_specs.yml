---
argument_specs:
  main:
    short_description: Install and run openCryptoki
    description:
      - Installs openCryptoki with the token types in O(zlinux_tokens), and runs pkcsslotd.
    options:
      zlinux_tokens:
        description: The tokens, as for the role C(pkcs11_token). Each openCryptoki type gets its packages and a slot.
        type: dict
      zlinux_opencryptoki_members:
        description:
          - Users to add to the group C(pkcs11).
          - Unless they run a managed service, they may write to its tokens.
        type: list
        elements: str
        default: []
      zlinux_opencryptoki_slots:
        description: Slots to add, change or remove, as M(zlinux.crypto.opencryptoki) takes them.
        type: list
        elements: dict
        default: []
      zlinux_opencryptoki_statistics:
        description: Whether openCryptoki collects statistics for C(pkcsstats). Null leaves the setting unchanged.
        type: bool
      zlinux_allow:
        description: The disruptive actions that are allowed. By default V(restart_services).
        type: list
        elements: str
