---
# The tests adopt what this finds.
- name: Discover
  ansible.builtin.import_playbook: zlinux.crypto.discover
