---
- name: Provide the keys and certificates
  zlinux.crypto.steps:
    role: pkcs11_certificate
  register: zlinux_pkcs11_certificate_result
