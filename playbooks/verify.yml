---
- name: Verify
  hosts: "{{ zlinux_hosts | default('all') }}"
  strategy: linear
  gather_facts: false
  become: true
  vars:
    __zlinux_playbook: verify
    __zlinux_rescue_unreachable: true
  tasks:
    - name: Keep a failure for the report
      block:
        - name: Verify
          ansible.builtin.import_role:
            name: zlinux.crypto.verify
          vars:
            zlinux_verify_fail_on_error: false
      rescue:
        - name: Record the failure
          ansible.builtin.import_tasks: tasks/record_failure.yml

    - name: Report
      ansible.builtin.import_tasks: tasks/report.yml
