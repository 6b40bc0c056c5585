---
# For a run whose steps have stopped at a service that trusts other hosts.
- name: Read the certificates of the trusted hosts
  ansible.builtin.import_tasks: read_peers.yml
  vars:
    __zlinux_parts: "{{ __zlinux_done.rest.parts }}"

- name: Go on with those certificates
  zlinux.crypto.steps:
    work: "{{ __zlinux_done.rest }}"
    peers: "{{ __zlinux_peers.results }}"
  register: __zlinux_done
