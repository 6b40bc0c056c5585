---
# The tests go on with zlinux.crypto.issuance.
- name: Give the hosts sites of their own
  ansible.builtin.import_playbook: ../brownfield/prepare.yml
