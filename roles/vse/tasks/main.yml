---
- name: Write the decks
  zlinux.crypto.vse:
    peers: "{{ lookup('zlinux.crypto.resolved', 'vse') }}"
  register: zlinux_vse_result
