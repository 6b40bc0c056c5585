---
- name: Configure nginx and check it with handshakes
  zlinux.crypto.tls_service:
    role: nginx
  register: zlinux_nginx_result
