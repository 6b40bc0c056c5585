---
- name: Save the failure as the host's result
  zlinux.crypto.host_result:
    dest: "{{ zlinux_report_dir | default(omit) }}"
    error: >-
      {{ ansible_failed_result.msg | default('The task failed without a message.') }}{{
         ' ' ~ ansible_failed_result.module_stderr[-300:]
         if ansible_failed_result.module_stderr | default('') else '' }}
    unreachable: "{{ ansible_failed_result.connection_lost | default(false) }}"
    fail_on_error: false
  register: zlinux_result
