---
- name: Save the failure as the host's result
  zlinux.crypto.rollout:
    phase: record_failure
  register: zlinux_result
