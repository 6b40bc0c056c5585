---
- name: Load the modules and write the proposals
  zlinux.crypto.steps:
    role: ipsec
  register: zlinux_ipsec_result
