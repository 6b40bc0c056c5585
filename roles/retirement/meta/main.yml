---
galaxy_info:
  author: zlinux.crypto maintainers
  description: Remove key files, certificates and tokens
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
