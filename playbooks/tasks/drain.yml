---
- name: Try the playbook's work in check mode
  ansible.builtin.include_tasks:
    file: "{{ __zlinux_playbook | default('site') }}.yml"
    apply:
      check_mode: true
      diff: false
      ignore_errors: true  # the real work meets the same failure, and reports it
      vars:
        __zlinux_foreseeing: true

- name: Check whether the host would change
  zlinux.crypto.rollout:
    step: foresee
  register: __zlinux_foreseen

- name: Run zlinux_before_host
  ansible.builtin.include_tasks:
    file: "{{ __zlinux_plan.before[0] }}"
    apply:
      become: false
  when: __zlinux_foreseen.will_change
