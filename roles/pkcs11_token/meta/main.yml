---
galaxy_info:
  author: zlinux.crypto maintainers
  description: Set up or adopt PKCS#11 tokens
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
