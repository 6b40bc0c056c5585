---
- name: Run the steps
  zlinux.crypto.steps:
    work: "{{ __zlinux_first_work | default(__zlinux_plan.work) }}"
  register: __zlinux_done

- name: Go on where the steps wait for other hosts or for a CA
  tags: ["{{ lookup('zlinux.crypto.rollout', 'waiting') }}"]
  ansible.builtin.include_tasks: ../tasks/rest.yml
  when: __zlinux_done.rest | default({}) is truthy

- name: Register the roles' results # noqa: var-naming[no-jinja]
  ansible.builtin.set_fact:
    "{{ __zlinux_variable }}": "{{ __zlinux_done.variables[__zlinux_variable] }}"
  loop: "{{ [] if __zlinux_dry_run is defined else __zlinux_done.variables | list }}"
  loop_control:
    loop_var: __zlinux_variable
