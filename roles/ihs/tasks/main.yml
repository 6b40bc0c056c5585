---
- name: Change IBM HTTP Server and prove it by handshakes
  zlinux.crypto.tls_service:
    role: ihs
  register: zlinux_ihs_result
