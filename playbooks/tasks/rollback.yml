---
- name: Roll back the runs
  zlinux.crypto.rollback:
    to: "{{ zlinux_rollback_to | default('last', true) }}"
    tokens: "{{ lookup('zlinux.crypto.resolved', 'tokens') }}"
    certificates: "{{ lookup('zlinux.crypto.resolved', 'certificate_references') }}"
