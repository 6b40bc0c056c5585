---
- name: Copy the tokens' folders, and fetch the archives
  zlinux.crypto.pkcs11_token_backup:
    tokens: "{{ lookup('zlinux.crypto.resolved', 'tokens') }}"
    dest: "{{ lookup('zlinux.crypto.resolved', 'backup_dir') }}"
    password: "{{ lookup('zlinux.crypto.resolved', 'backup_password') | default(omit, true) }}"
