---
- name: Verify, now that the whole batch has changed
  zlinux.crypto.steps:
    work: "{{ __zlinux_done.rest }}"
  register: __zlinux_done
