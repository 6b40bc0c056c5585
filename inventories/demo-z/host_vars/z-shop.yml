---
# An RSA key in the ICA token, and two accelerators.
zlinux_tokens:
  main:
    type: ica
    user_pin: "{{ vault_user_pin }}"
    so_pin: "{{ vault_so_pin }}"
zlinux_certificates:
  www:
    token: main
    key: rsa-2048
    names: [shop.example.com]
