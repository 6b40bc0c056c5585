---
- name: Set up the crypto stack for the archived tokens
  ansible.builtin.include_role:
    name: zlinux.crypto.{{ __zlinux_roles | split(' > ') | last }}
    rolespec_validate: false
  loop: "{{ __zlinux_plan.beneath_tokens }}"
  loop_control:
    loop_var: __zlinux_roles
    label: "{{ __zlinux_roles | split(' > ') | last }}"

- name: Install the tokens' packages, and OpenSSL to decrypt the archives
  zlinux.crypto.packages:
    components: "{{ lookup('zlinux.crypto.resolved', 'token_components') + ['openssl'] }}"
  when: __zlinux_plan.has_archives

- name: Restore the backups
  zlinux.crypto.pkcs11_token_restore:
    tokens: "{{ lookup('zlinux.crypto.resolved', 'tokens_to_rotate') }}"
    certificates: "{{ lookup('zlinux.crypto.resolved', 'certificate_references') }}"
    backups: "{{ zlinux_restore_backups }}"
    archives: "{{ lookup('zlinux.crypto.resolved', 'archives') }}"
    password: "{{ lookup('zlinux.crypto.resolved', 'backup_password') | default(omit, true) }}"
    discard_newer: "{{ zlinux_restore_discard_newer | default(omit, true) }}"
