---
# One host at a time, since hosts share processors, cards and the driver.
- name: Benchmark
  hosts: "{{ zlinux_hosts | default('all') }}"
  strategy: linear
  gather_facts: false
  become: true
  serial: 1
  vars: &folder
    __zlinux_rescue_unreachable: true
    __zlinux_report_dir: "{{ zlinux_report_dir | default('zlinux-report') }}/benchmark"
  tasks:
    - name: Keep a failure for the report
      block:
        - name: Benchmark
          ansible.builtin.import_role:
            name: zlinux.crypto.benchmark
          vars:
            zlinux_benchmark_fail_on_error: false
      rescue:
        - name: Record the failure
          ansible.builtin.import_tasks: tasks/record_failure.yml
          when: not ansible_check_mode

        # Check mode has no figures, and must not replace those of an earlier run.
        - name: Keep the failure of a check
          ansible.builtin.set_fact:
            __zlinux_benchmark_failure: "{{ ansible_failed_result.msg }}"
          when: ansible_check_mode

- name: Report
  hosts: "{{ zlinux_hosts | default('all') }}"
  strategy: linear
  gather_facts: false
  vars: *folder
  tasks:
    - name: Report
      ansible.builtin.import_tasks: tasks/report.yml
      when: not ansible_check_mode

    - name: Fail the hosts whose check failed
      ansible.builtin.fail:
        msg: "{{ __zlinux_benchmark_failure }}"
      when: __zlinux_benchmark_failure is defined
