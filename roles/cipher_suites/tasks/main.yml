---
- name: Read what the host's hardware can take
  zlinux.crypto.cipher_suites_info:
  register: __zlinux_cipher_state

- name: Render the cipher policy as zlinux_cipher_suites
  ansible.builtin.set_fact:
    zlinux_cipher_suites: "{{ lookup('zlinux.crypto.resolved', 'cipher_suites', state=__zlinux_cipher_state) }}"
