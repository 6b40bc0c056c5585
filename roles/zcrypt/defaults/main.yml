---
zlinux_zcrypt_cards: null
zlinux_zcrypt_allow_last_card_offline: null
zlinux_zcrypt_domain: null
zlinux_zcrypt_poll_thread: null
zlinux_zcrypt_poll_timeout: null
zlinux_zcrypt_rescan_seconds: null
zlinux_zcrypt_apmask: null
zlinux_zcrypt_aqmask: null
zlinux_zcrypt_device_group: null
zlinux_zcrypt_device_mode: null
