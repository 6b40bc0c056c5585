---
- name: Get the certificates from the CAs
  ansible.builtin.import_tasks: obtain.yml
  vars: &chosen
    __zlinux_renewing: issued_in_run

# Renewals come before first certificates, because only a renewal changes a key.
- name: Install the renewed certificates
  ansible.builtin.import_tasks: renew.yml
  vars: *chosen

- name: Install first certificates, and configure the sites that waited for them
  ansible.builtin.include_role:
    name: zlinux.crypto.{{ __zlinux_waiting | split(' > ') | last }}
    rolespec_validate: false
  loop: "{{ zlinux_issuance_result.role_sequence }}"
  loop_control:
    loop_var: __zlinux_waiting
    label: "{{ __zlinux_waiting | split(' > ') | last }}"

- name: Record that all challenges are removed
  zlinux.crypto.issuance:
    step: close
