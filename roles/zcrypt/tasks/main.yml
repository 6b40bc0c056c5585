---
- name: Load the driver and set up the cards
  zlinux.crypto.steps:
    role: zcrypt
  register: zlinux_zcrypt_result
