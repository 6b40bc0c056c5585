---
argument_specs:
  main:
    short_description: Set up the zcrypt driver and the Crypto Express cards
    description:
      - Installs the tools, loads the modules, and applies the settings now, at boot and after a card's rediscovery.
      - Null leaves a setting alone. M(zlinux.crypto.zcrypt) has the details.
    options:
      zlinux_zcrypt_cards:
        description: V(online) or V(offline) for each card or queue, named as by lszcrypt and in quotes.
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
        description: Nanoseconds between polls.
        type: int
      zlinux_zcrypt_rescan_seconds:
        description: Seconds between searches for cards, from 5 to 120.
        type: int
      zlinux_zcrypt_apmask:
        description: The adapters that zcrypt may use, such as V(-5,+0x0a), in quotes.
        type: raw
      zlinux_zcrypt_aqmask:
        description: The same for domains.
        type: raw
      zlinux_zcrypt_device_group:
        description: The group that may use C(/dev/z90crypt).
        type: str
      zlinux_zcrypt_device_mode:
        description: The device's mode, in quotes. With a group it is V(0660) by default.
        type: raw
      zlinux_allow:
        description: The disruptions that are permitted. By default V(restart_services).
        type: list
        elements: str
