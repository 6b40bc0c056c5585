---
- name: Probe the endpoints, check the host and save its result
  zlinux.crypto.verification:
  register: zlinux_result
