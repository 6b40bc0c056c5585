---
- name: Merge the results of several jobs
  hosts: localhost
  gather_facts: false
  tasks:
    - name: End with the report, after Ansible's text about a failure
      block:
        - name: Write the report
          zlinux.crypto.report:
            sources: "{{ zlinux_report_sources | default(omit) }}"
            from_artifacts: true
            expected:
              "{{ query('ansible.builtin.inventory_hostnames', zlinux_hosts) if zlinux_hosts is defined else [] }}"
            dest: "{{ zlinux_report_dir | default(omit) }}"
            earlier: "{{ zlinux_report_earlier | default(omit, true) }}"
            note: "{{ zlinux_report_note | default(omit) }}"
            quiet: true
          vars:
            __zlinux_ends_run: true
          register: __zlinux_report

        - name: Fail if a host has an error
          ansible.builtin.fail:
            msg: "{{ __zlinux_report.msg }}"
          when: __zlinux_report.status in ['fail', 'unreachable']
      always:
        - name: Print the report
          zlinux.crypto.rollout:
            phase: print
            text: "{{ __zlinux_report.text }}"
          when: __zlinux_report.text is defined
