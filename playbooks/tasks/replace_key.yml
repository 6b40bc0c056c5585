---
- name: Find the certificates that have a stolen key
  zlinux.crypto.key_replacement:
    step: choose
  register: __zlinux_stolen

- name: Renew them with new keys
  ansible.builtin.include_tasks: ../tasks/renew_certificate.yml
  when: __zlinux_stolen.certificates | default([]) is truthy
