---
- name: Configure each server and check it with handshakes
  zlinux.crypto.tls_service:
  register: zlinux_tomcat_result
