---
- name: Set up the tokens
  zlinux.crypto.steps:
    role: pkcs11_token
  register: zlinux_pkcs11_token_result
