---
- name: Configure each server and check it with handshakes
  zlinux.crypto.tls_service:
    role: websphere
  register: zlinux_websphere_result
