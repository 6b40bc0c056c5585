---
- name: Get the replies of the CAs
  ansible.builtin.import_tasks: obtain.yml
  vars: &chosen
    __zlinux_renewing: issued_in_run

# Before the first ones, since only a renewal changes a key.
- name: Put renewed certificates in use
  ansible.builtin.import_tasks: renew.yml
  vars: *chosen

- name: Install first certificates, and serve the sites that waited for them
  ansible.builtin.include_role:
    name: zlinux.crypto.{{ __zlinux_waiting | split(' > ') | last }}
    rolespec_validate: false
  loop: "{{ zlinux_issuance_result.role_sequence }}"
  loop_control:
    loop_var: __zlinux_waiting
    label: "{{ __zlinux_waiting | split(' > ') | last }}"

- name: Note that nothing of this is left to do
  zlinux.crypto.issuance:
    step: close
