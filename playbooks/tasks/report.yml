---
# The report comes after Ansible's text about the failures, so that their causes and fixes are the last thing printed.
- name: End with the report
  block:
    - name: Fail the hosts that have an error
      tags: ["{{ lookup('zlinux.crypto.rollout', 'failure') }}"]
      ansible.builtin.fail:
        msg: "{{ zlinux_result.brief | default(zlinux_result.msg) }}"
      when: zlinux_result.status | default('pass') in ['fail', 'unreachable']
  always:
    - name: Write the report # noqa: run-once[task]
      zlinux.crypto.report:
        dest: "{{ __zlinux_report_dir | default(zlinux_report_dir) | default(omit) }}"
        earlier: "{{ zlinux_report_earlier | default(omit, true) }}"
        note: "{{ zlinux_report_note | default(omit) }}"
        hosts: "{{ __zlinux_report_hosts | default(ansible_play_hosts_all) }}"
        keep: "{{ [] if __zlinux_report_hosts is defined else groups['all'] }}"
        to_artifacts: "{{ zlinux_report_artifacts | default(false) }}"
      vars:
        __zlinux_ends_run: true
      run_once: true
