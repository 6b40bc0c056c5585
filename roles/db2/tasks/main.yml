---
- name: Tune each instance
  zlinux.crypto.steps:
    role: db2
  register: zlinux_db2_result
