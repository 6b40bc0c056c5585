---
- name: Remove the retired key files, certificates and tokens
  zlinux.crypto.steps:
    role: retirement
  register: zlinux_retirement_result
