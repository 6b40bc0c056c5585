---
# After all batches, since a certificate that several hosts serve can be revoked only when the last has left it.
- name: Destroy the stolen keys if that is allowed, and find their copies
  zlinux.crypto.key_replacement:
    phase: retire
  become: true

- name: Revoke their certificates
  zlinux.crypto.key_replacement:
    phase: revoke
  become: true
  register: zlinux_result

- name: Report
  ansible.builtin.import_tasks: ../tasks/report.yml
