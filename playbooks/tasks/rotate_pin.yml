---
- name: Set the inventory's PINs in the tokens and their services
  zlinux.crypto.pkcs11_pin:
    tokens: "{{ lookup('zlinux.crypto.resolved', 'tokens_to_rotate') }}"
  register: __zlinux_pins

- name: Fetch archives with the new PINs # noqa: no-handler
  zlinux.crypto.pkcs11_token_backup:
    tokens: "{{ lookup('zlinux.crypto.resolved', 'tokens') }}"
    dest: "{{ lookup('zlinux.crypto.resolved', 'backup_dir') }}"
    password: "{{ lookup('zlinux.crypto.resolved', 'backup_password') | default(omit, true) }}"
    newest: true
  when: __zlinux_pins is changed
