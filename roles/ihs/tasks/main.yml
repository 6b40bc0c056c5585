---
- name: Configure IBM HTTP Server and check it with handshakes
  zlinux.crypto.tls_service:
    role: ihs
  register: zlinux_ihs_result
