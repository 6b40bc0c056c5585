---
- name: Destroy
  hosts: all
  gather_facts: false
  tasks:
    - name: Remove the container
      ansible.builtin.command:
        argv: [python, -m, lab, down, "{{ inventory_hostname }}"]
      delegate_to: localhost
      changed_when: true
