---
argument_specs:
  main:
    short_description: Write decks for z/VSE peers (preview)
    description:
      - This is a preview. The decks have not been tested on z/VSE.
      - Each deck is checked against this host's MTU. The role C(verify) probes the peer's TLS port.
    options:
      zlinux_vse_peers:
        description: The z/VSE systems by name, with the settings that M(zlinux.crypto.vse) lists.
        type: dict
        default: {}
