---
- name: Tune the devices
  zlinux.crypto.steps:
    role: qeth
  register: zlinux_qeth_result
