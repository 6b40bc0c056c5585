---
- name: Install the command and its timer
  zlinux.crypto.steps:
    role: monitor
  register: zlinux_monitor_result
