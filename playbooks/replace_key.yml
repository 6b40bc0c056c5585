---
- name: Replace stolen keys
  ansible.builtin.import_playbook: plays/rollout.yml
  vars:
    __zlinux_playbook: replace_key
    __zlinux_tasks: replace_key
    __zlinux_closing: retire_stolen_keys
