---
galaxy_info:
  author: zlinux.crypto maintainers
  description: Prove where each endpoint's private-key operation runs
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
