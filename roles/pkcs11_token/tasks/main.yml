---
- name: Install what the tokens need
  zlinux.crypto.packages:
    components: "{{ lookup('zlinux.crypto.resolved', 'token_components') }}"

- name: Set up the tokens
  zlinux.crypto.pkcs11_token:
    tokens: "{{ lookup('zlinux.crypto.resolved', 'tokens') }}"
  register: zlinux_pkcs11_token_result
