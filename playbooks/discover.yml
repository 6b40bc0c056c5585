---
- name: Discover
  hosts: "{{ zlinux_hosts | default('all') }}"
  strategy: linear
  gather_facts: false
  become: true
  vars:
    __zlinux_playbook: discover
    __zlinux_rescue_unreachable: true
  tasks:
    - name: Keep a failure for the report
      block:
        - name: Find and verify the TLS listeners, and propose variables
          zlinux.crypto.discovery:
          register: zlinux_result

      rescue:
        - name: Record the failure
          ansible.builtin.import_tasks: tasks/record_failure.yml

    - name: Report
      ansible.builtin.import_tasks: tasks/report.yml
