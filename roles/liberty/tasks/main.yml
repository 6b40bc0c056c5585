---
- name: Read the certificates of the trusted hosts
  ansible.builtin.import_role:
    name: zlinux.crypto.java_security
    tasks_from: read_peers
  vars:
    __zlinux_parts: [liberty]

- name: Configure each server and check it with handshakes
  zlinux.crypto.tls_service:
    peers: "{{ __zlinux_peers.results }}"
  register: zlinux_liberty_result
