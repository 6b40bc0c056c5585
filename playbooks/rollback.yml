---
- name: Find the fleet's runs
  hosts: "{{ zlinux_hosts | default('all') }}"
  strategy: linear
  gather_facts: false
  become: true
  tags: [zlinux]
  vars:
    __zlinux_rescue_unreachable: true
  tasks:
    - name: Read the journal
      zlinux.crypto.journal_info:
      failed_when: false  # the rollback meets the same failure, and reports it

- name: Roll back
  ansible.builtin.import_playbook: plays/rollout.yml
  vars:
    __zlinux_playbook: rollback
