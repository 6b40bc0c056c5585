---
# The planted weakness: this host has a card, but in EP11 mode, which takes no clear key.
zlinux_zcrypt_enabled: true
zlinux_certificates:
  www:
    key: rsa-2048
    names: [partner.example.com]
zlinux_apache_sites:
  www:
    certificate: www
