---
# The key is made in the ICA token, which signs on the cards.
zlinux_tokens:
  main:
    type: ica
    user_pin: "{{ vault_user_pin }}"
    so_pin: "{{ vault_so_pin }}"
zlinux_certificates:
  www:
    token: main
    key: rsa-3072
    names: [shop.example.com]
    # Self-signed until you add these. The first run then saves a request for your CA.
    # issuer: ca
    # certificate: "certificates/{{ inventory_hostname }}.pem"
