---
argument_specs:
  main:
    short_description: Set up or adopt PKCS#11 tokens
    description:
      - Brings each token to initialised, with its own SO PIN and a proved user PIN. It never erases one.
    options:
      zlinux_tokens:
        description:
          - The tokens by name, each with C(type), C(user_pin) and C(so_pin), and optionally C(label), C(slot) and
            C(prove_pin). See M(zlinux.crypto.pkcs11_token).
        type: dict
        default: {}
