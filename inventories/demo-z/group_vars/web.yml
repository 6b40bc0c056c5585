---
zlinux_apache_sites:
  www:
    port: 443
    certificate: www
    expect: hardware
