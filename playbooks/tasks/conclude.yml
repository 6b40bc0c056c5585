---
- name: Put the summary in the job's artifacts # noqa: run-once[task]
  ansible.builtin.set_stats:
    data: "{{ __zlinux_report.artifacts }}"
    aggregate: false
  run_once: true

# Last, because Ansible ends a playbook as soon as every host of a batch has failed.
- name: Fail the hosts that have an error
  ansible.builtin.fail:
    msg: "{{ zlinux_result.brief | default(zlinux_result.msg) }}"
  when: zlinux_result.status | default('pass') in ['fail', 'unreachable']
