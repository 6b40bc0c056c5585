---
zlinux_tokens:
  main:
    type: soft
    user_pin: "{{ vault_user_pin }}"
    so_pin: "{{ vault_so_pin }}"
