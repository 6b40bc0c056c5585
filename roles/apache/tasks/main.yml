---
- name: Configure httpd and check it with handshakes
  zlinux.crypto.tls_service:
    role: apache
  register: zlinux_apache_result
