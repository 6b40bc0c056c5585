---
# A key file and ibmca, with one card of each mode.
zlinux_apache_ibmca: true
zlinux_certificates:
  www:
    key: rsa-2048
    names: [api.example.com]
