---
- name: Bring removed key files back
  ansible.builtin.import_playbook: plays/rollout.yml
  vars:
    __zlinux_playbook: restore_key_file
