---
- name: Load the modules and write the proposals
  zlinux.crypto.ipsec:
    daemon: "{{ zlinux_ipsec_daemon or omit }}"
  register: zlinux_ipsec_result
