---
argument_specs:
  main:
    short_description: Set up the zcrypt driver and the Crypto Express cards
    description:
      - Installs the tools, loads the kernel modules, and applies the settings now, at boot and when a card reappears.
      - Null leaves a setting unchanged. M(zlinux.crypto.zcrypt) has the details.
    options:
      zlinux_zcrypt_cards:
        description: V(online) or V(offline) for each card or queue. Use the ids that lszcrypt shows, in quotes.
        type: dict
      zlinux_zcrypt_allow_last_card_offline:
        description: Permits a change that leaves no usable card.
        type: bool
      zlinux_zcrypt_domain:
        description: The default domain.
        type: int
      zlinux_zcrypt_poll_thread:
        description: Whether a kernel thread polls the cards. Where they raise interrupts it stays off.
        type: bool
      zlinux_zcrypt_poll_timeout:
        description: The polling interval, in nanoseconds.
        type: int
      zlinux_zcrypt_rescan_seconds:
        description: Seconds between scans of the AP bus for cards, from 5 to 120.
        type: int
      zlinux_zcrypt_apmask:
        description:
          - The adapters that zcrypt may use, such as V(-5,+0x0a), in quotes.
          - A list such as V(-16-31) changes single bits. V(0xf8) replaces the whole mask, with ID 0 on the left. zcrypt
            uses a queue only if both its adapter's bit and its domain's bit are set.
          - The role refuses to take a queue from a KVM guest that is running or is defined in C(mdevctl). Masks are
            applied at boot, and not when a card reappears. Do not also set the same bits with C(chzdev).
        type: raw
      zlinux_zcrypt_aqmask:
        description: The domains that zcrypt may use, in the same form as O(zlinux_zcrypt_apmask).
        type: raw
      zlinux_zcrypt_device_group:
        description:
          - The group that may use C(/dev/z90crypt).
          - The users of managed services join it. Other programs lose access to the cards.
        type: str
      zlinux_zcrypt_device_mode:
        description:
          - The mode of C(/dev/z90crypt), in quotes. One of V(0600), V(0660) and V(0666). With a group the default is
            V(0660).
        type: raw
      zlinux_allow:
        description: The disruptive actions that are allowed. By default V(restart_services).
        type: list
        elements: str
