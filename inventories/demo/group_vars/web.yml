---
zlinux_cipher_policy: intermediate
zlinux_apache_sites:
  www:
    port: 443
    certificate: www
    expect: token
