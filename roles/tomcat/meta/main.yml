---
galaxy_info:
  author: zlinux.crypto maintainers
  description: Serve TLS from Tomcat with the key in a token
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
