---
- name: Prepare
  hosts: all
  gather_facts: false
  tasks:
    - name: Set the servers up as their administrators did
      ansible.builtin.command:
        argv: [python, -m, lab.estate, "{{ inventory_hostname }}"]
      delegate_to: localhost
      changed_when: true
