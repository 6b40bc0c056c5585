---
- name: Render the cipher policy as zlinux_cipher_suites
  ansible.builtin.set_fact:
    zlinux_cipher_suites: "{{ lookup('zlinux.crypto.resolved', 'cipher_suites') }}"
