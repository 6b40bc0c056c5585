---
- name: Run zcrypt alone
  hosts: all
  gather_facts: false
  roles: [zlinux.crypto.zcrypt]

- name: Run ibmca alone
  hosts: old-ibmca
  gather_facts: false
  roles: [zlinux.crypto.ibmca]

- name: Converge
  ansible.builtin.import_playbook: zlinux.crypto.site
