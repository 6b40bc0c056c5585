---
- name: Configure nginx and check it with handshakes
  zlinux.crypto.tls_service:
  register: zlinux_nginx_result
