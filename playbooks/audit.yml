---
- name: Audit saved output
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Audit each host in the folder
      zlinux.crypto.audit:
        src: "{{ zlinux_audit_dir | default('') }}"
        dest: "{{ zlinux_report_dir | default(omit) }}"
        master_key_group: "{{ zlinux_master_key_group | default(omit) }}"
      register: zlinux_result

    - name: Report
      ansible.builtin.import_tasks: tasks/report.yml
      vars:
        __zlinux_report_hosts: "{{ zlinux_result.hosts }}"
