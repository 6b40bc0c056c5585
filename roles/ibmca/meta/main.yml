---
galaxy_info:
  author: zlinux.crypto maintainers
  description: Send OpenSSL's RSA to the cards through ibmca
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
