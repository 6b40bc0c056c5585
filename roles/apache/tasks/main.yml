---
- name: Change httpd and prove it by handshakes
  zlinux.crypto.tls_service:
    role: apache
  register: zlinux_apache_result
