---
- name: Read the certificates of the trusted hosts
  ansible.builtin.import_tasks: read_peers.yml
  vars:
    __zlinux_parts: [java_security]

- name: Configure and check each JVM
  zlinux.crypto.tls_service:
    peers: "{{ __zlinux_peers.results }}"
  register: zlinux_java_security_result
