---
galaxy_info:
  author: zlinux.crypto maintainers
  description: Render one cipher policy for every TLS implementation
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
