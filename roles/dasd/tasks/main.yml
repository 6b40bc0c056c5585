---
- name: Bring the aliases online
  zlinux.crypto.steps:
    role: dasd
  register: zlinux_dasd_result
