---
- name: Read what the host's OpenSSL and hardware support
  zlinux.crypto.steps:
    role: cipher_suites
  register: zlinux_cipher_suites_result

- name: Render the cipher policy as zlinux_cipher_suites
  ansible.builtin.set_fact:
    zlinux_cipher_suites: "{{ lookup('zlinux.crypto.resolved', 'cipher_suites', state=zlinux_cipher_suites_result) }}"
