---
- name: Install, test and enable ibmca
  zlinux.crypto.steps:
    role: ibmca
  register: zlinux_ibmca_result
