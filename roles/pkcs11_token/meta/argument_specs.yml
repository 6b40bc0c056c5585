---
argument_specs:
  main:
    short_description: Set up or adopt PKCS#11 tokens
    description:
      - Initialises each token, sets its SO PIN and user PIN, and verifies the user PIN. It never erases a token.
    options:
      zlinux_tokens:
        description: The tokens by name. The entry point C(token) lists their settings.
        type: dict
        default: {}
  token:
    short_description: The settings of each token in zlinux_tokens
    description: These are keys of each entry, not variables. Do not run this entry point.
    options:
      type:
        description: The token's type. Without it, an existing token is found by its label.
        type: str
        choices: [ica, cca, ep11, soft, softhsm]
      state:
        description: V(absent) backs the token up and erases it. That needs V(destroy_keys) in C(zlinux_allow).
        type: str
        choices: [present, absent]
        default: present
        version_added: 1.1.0
      label:
        description:
          - Up to 32 bytes. A new token without one gets its name as its label.
          - An existing openCryptoki token then keeps the label that it has.
        type: str
      slot:
        description: The slot number. Needed if several openCryptoki slots have this type.
        type: int
      apqns:
        description:
          - For a CCA or EP11 token, the queues to use, in quotes and as lszcrypt shows them, or only V(any).
          - The role C(opencryptoki) applies C(apqns) and C(master_keys). If they are not set, the token's settings are
            not changed.
          - Changing it restarts the token's services.
        type: list
        elements: raw
        version_added: 1.1.0
      master_keys:
        description:
          - The master key verification patterns to pin, in quotes. The token does not start with other master keys.
          - CCA has C(sym), C(aes) and C(apka), and EP11 has C(wk).
          - An empty dictionary pins none. It needs openCryptoki 3.19, and changing it restarts nothing. A pattern that
            the cards do not have is refused. If the token does not start with new C(apqns) or C(master_keys), the old
            ones are restored.
        type: dict
        version_added: 1.1.0
      user_pin:
        description: The user PIN, in quotes. openCryptoki's tokens take 4 to 8 bytes.
        type: raw
      so_pin:
        description: The security officer (SO) PIN, in quotes. Not needed to adopt a token that is already set up.
        type: raw
      previous_user_pin:
        description: The old user PIN, for the playbooks C(rotate_pin) and C(restore_token).
        type: raw
      previous_so_pin:
        description: The old SO PIN, for the playbooks C(rotate_pin) and C(restore_token).
        type: raw
      prove_pin:
        description:
          - Allows one login attempt after a PIN was changed by hand, or to clear the count of failed login attempts.
        type: bool
        default: false
