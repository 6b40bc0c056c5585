---
- name: Find the roles that have work to do
  zlinux.crypto.survey:
  register: __zlinux_survey

- name: Run the roles of the machine and its crypto stack
  ansible.builtin.include_role:
    name: &role zlinux.crypto.{{ __zlinux_roles | split(' > ') | last }}
    rolespec_validate: false  # done for all hosts before the first was touched
  loop: "{{ __zlinux_survey.stack }}"
  loop_control: &each_role
    loop_var: __zlinux_roles
    label: "{{ __zlinux_roles | split(' > ') | last }}"

# Apart, so that every host of the batch has its certificates before another host trusts them.
- name: Run the roles of the services
  ansible.builtin.include_role:
    name: *role
    rolespec_validate: false
  loop: "{{ __zlinux_survey.services }}"
  loop_control: *each_role
