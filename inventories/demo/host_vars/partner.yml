---
zlinux_tokens:
  main:
    type: soft
    user_pin: "{{ vault_user_pin }}"
    so_pin: "{{ vault_so_pin }}"
zlinux_certificates:
  www:
    token: main
    key: rsa-2048
    names: [partner.example.com]

# A deliberate fault: for one old client, this host still accepts the suite of IBM's 2013 WebSphere paper.
zlinux_cipher_legacy: true
zlinux_cipher_policy:
  - TLS_AES_256_GCM_SHA384
  - ECDHE-RSA-AES256-GCM-SHA384
  - SSL_RSA_WITH_AES_256_CBC_SHA
