---
- name: Prepare
  hosts: all
  gather_facts: false
  tasks:
    - name: Set the sites up as their administrators did
      ansible.builtin.command:
        argv: [python, -m, lab.brownfield, "{{ inventory_hostname }}", "{{ lab_server }}"]
      delegate_to: localhost
      changed_when: true
