---
- name: Record the hosts that the rollout did not reach # noqa: run-once[task]
  zlinux.crypto.rollout:
    phase: close
  run_once: true
