---
galaxy_info:
  author: zlinux.crypto maintainers
  description: Get certificates from a CA within the run
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
