---
- name: Try the playbook's work in check mode
  ansible.builtin.include_tasks:
    file: "{{ __zlinux_tasks | default('work') }}.yml"
    apply:
      check_mode: true
      diff: false
      ignore_errors: true  # the real work meets the same failure, and reports it
      vars:
        __zlinux_dry_run: true

- name: Check whether the host would change
  zlinux.crypto.rollout:
    phase: predict
  register: __zlinux_predicted

- name: Run zlinux_before_host
  ansible.builtin.include_tasks:
    file: "{{ __zlinux_plan.before }}"
    apply:
      become: false
  when: __zlinux_predicted.will_change
