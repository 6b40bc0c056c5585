---
- name: Configure IBM HTTP Server and check it with handshakes
  zlinux.crypto.tls_service:
  register: zlinux_ihs_result
