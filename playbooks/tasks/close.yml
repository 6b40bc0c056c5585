---
- name: Record the hosts that the rollout did not reach # noqa: run-once[task]
  zlinux.crypto.rollout:
    step: close
    dest: "{{ zlinux_report_dir | default(omit) }}"
  run_once: true
