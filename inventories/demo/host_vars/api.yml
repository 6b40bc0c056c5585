---
# An ECDSA key in SoftHSM2, which has no counters. The verdict is based on the key that the server presents.
zlinux_tokens:
  main:
    type: softhsm
    user_pin: "{{ vault_user_pin }}"
    so_pin: "{{ vault_so_pin }}"
zlinux_certificates:
  www:
    token: main
    key: ec-p256
    names: [api.example.com]

# This host uses nginx instead of httpd. A site has the same settings in both.
zlinux_apache_sites: null
zlinux_nginx_sites:
  www:
    port: 443
    certificate: www
    expect: token
