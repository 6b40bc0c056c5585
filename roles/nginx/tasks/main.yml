---
- name: Change nginx and prove it by handshakes
  zlinux.crypto.tls_service:
    role: nginx
  register: zlinux_nginx_result
