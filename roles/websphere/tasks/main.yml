---
- name: Change each server and prove it by handshakes
  zlinux.crypto.tls_service:
    role: websphere
  register: zlinux_websphere_result
