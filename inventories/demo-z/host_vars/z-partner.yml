---
# A deliberate fault: this host's only card is in EP11 mode, which cannot use a key from a file.
zlinux_zcrypt_enabled: true
zlinux_certificates:
  www:
    key: rsa-2048
    names: [partner.example.com]
zlinux_apache_sites:
  www:
    certificate: www
