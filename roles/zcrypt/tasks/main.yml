---
- name: Install the tools for the cards
  zlinux.crypto.packages:
    components: [zcrypt]

- name: Load the driver and set up the cards
  zlinux.crypto.zcrypt:
    cards: "{{ __zlinux_zcrypt.cards | default(omit) }}"
    allow_last_card_offline: "{{ __zlinux_zcrypt.allow_last_card_offline | default(omit) }}"
    domain: "{{ __zlinux_zcrypt.domain | default(omit) }}"
    poll_thread: "{{ __zlinux_zcrypt.poll_thread | default(omit) }}"
    poll_timeout: "{{ __zlinux_zcrypt.poll_timeout | default(omit) }}"
    rescan_seconds: "{{ __zlinux_zcrypt.rescan_seconds | default(omit) }}"
    apmask: "{{ __zlinux_zcrypt.apmask | default(omit) }}"
    aqmask: "{{ __zlinux_zcrypt.aqmask | default(omit) }}"
    device_group: "{{ __zlinux_zcrypt.device_group | default(omit) }}"
    device_mode: "{{ __zlinux_zcrypt.device_mode | default(omit) }}"
  register: zlinux_zcrypt_result
