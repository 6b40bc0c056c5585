---
# The key is an ordinary file. Only httpd loads ibmca, to sign on the cards.
zlinux_apache_ibmca: true
zlinux_certificates:
  www:
    key: rsa-3072
    names: [static.example.com]
