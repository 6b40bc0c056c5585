---
# The tests adopt what this finds, and end with zlinux.crypto.retirement.
- name: Discover
  ansible.builtin.import_playbook: zlinux.crypto.discover
