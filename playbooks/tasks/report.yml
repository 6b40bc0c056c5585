---
- name: Write the report # noqa: run-once[task]
  zlinux.crypto.report:
    dest: "{{ zlinux_report_dir | default(omit) }}"
    note: "{{ zlinux_report_note | default(omit) }}"
    hosts: "{{ ansible_play_hosts_all }}"
  run_once: true

# Last, because Ansible ends a playbook as soon as every host of a batch has failed.
- name: Fail the hosts that have an error
  ansible.builtin.fail:
    msg: "{{ zlinux_result.msg }}"
  when: zlinux_result.status | default('pass') in ['fail', 'unreachable']
