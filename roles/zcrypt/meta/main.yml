---
galaxy_info:
  author: zlinux.crypto maintainers
  description: Set up the zcrypt driver and the Crypto Express cards
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
