---
- name: Find the certificates that have a stolen key
  zlinux.crypto.key_replacement:
    phase: choose
    work: "{{ __zlinux_plan.work }}"
  register: __zlinux_chosen

- name: Renew them with new keys
  ansible.builtin.import_tasks: work.yml
  vars:
    __zlinux_first_work: "{{ __zlinux_chosen.work }}"
