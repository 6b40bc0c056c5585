---
# An RSA key in openCryptoki's soft token. On IBM Z the type would be ica.
zlinux_tokens:
  main:
    type: soft
    user_pin: "{{ vault_user_pin }}"
    so_pin: "{{ vault_so_pin }}"
zlinux_certificates:
  www:
    token: main
    key: rsa-3072
    names: [shop.example.com]
