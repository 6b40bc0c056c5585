---
- name: Give a bare host what an archive's token needs
  ansible.builtin.include_role:
    name: zlinux.crypto.{{ __zlinux_roles | split(' > ') | last }}
    rolespec_validate: false
  loop: "{{ __zlinux_plan.beneath_tokens }}"
  loop_control:
    loop_var: __zlinux_roles
    label: "{{ __zlinux_roles | split(' > ') | last }}"

- name: Install what decrypts an archive
  zlinux.crypto.packages:
    components: "{{ lookup('zlinux.crypto.resolved', 'token_components') + ['openssl'] }}"
  when: __zlinux_plan.has_archives

- name: Put the backups in place
  zlinux.crypto.pkcs11_token_restore:
    tokens: "{{ lookup('zlinux.crypto.resolved', 'tokens_to_rotate') }}"
    backups: "{{ zlinux_restore_backups }}"
    archives: "{{ lookup('zlinux.crypto.resolved', 'archives') }}"
    password: "{{ lookup('zlinux.crypto.resolved', 'backup_password') | default(omit, true) }}"
    discard_newer: "{{ zlinux_restore_discard_newer | default(omit, true) }}"
