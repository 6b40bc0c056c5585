---
- name: Order the certificates from ACME or zlinux_sign_request
  ansible.builtin.include_role:
    name: zlinux.crypto.issuance
    tasks_from: obtain
    rolespec_validate: false
  vars:
    __zlinux_renewing: renewals
  when: __zlinux_plan.issues

- name: Renew
  ansible.builtin.include_role:
    name: zlinux.crypto.issuance
    tasks_from: renew
    rolespec_validate: false
  vars:
    __zlinux_renewing: renewals

- name: Record that all challenges are removed
  zlinux.crypto.issuance:
    step: close
  when: __zlinux_plan.issues
