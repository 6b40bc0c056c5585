---
- name: Configure httpd and check it with handshakes
  zlinux.crypto.tls_service:
  register: zlinux_apache_result
