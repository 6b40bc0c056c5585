---
- name: Bring the key files back from their kept copies
  zlinux.crypto.retirement:
    restore: "{{ zlinux_restore_key_files }}"
