---
- name: Roll back
  ansible.builtin.import_playbook: plays/rollout.yml
  vars:
    __zlinux_playbook: rollback
