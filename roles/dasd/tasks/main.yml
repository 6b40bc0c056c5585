---
- name: Bring the aliases online
  zlinux.crypto.dasd:
    aliases: "{{ lookup('zlinux.crypto.resolved', 'dasd') }}"
  register: zlinux_dasd_result
