---
- name: Create
  hosts: all
  gather_facts: false
  tasks:
    - name: Start the container
      ansible.builtin.command:
        argv: "{{ ['python', '-m', 'lab', 'up'] + lab_options | default([]) + [inventory_hostname ~ '=' ~ lab_image] }}"
      delegate_to: localhost
      changed_when: true
