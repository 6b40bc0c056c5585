---
namespace: zlinux
name: crypto
version: 2.0.0
readme: README.md
description: Set up TLS on the crypto stack of Linux on IBM Z, and prove with counters where the work runs
authors:
  - zlinux.crypto maintainers
license:
  - GPL-3.0-or-later
tags: [security, linux, ibm, s390x, tls, pkcs11]
repository: https://example.org/zlinux/crypto
build_ignore:
  - .*
  - benchmarks
  - build
  - inventories/demo*
  - molecule
  - tests
  - zlinux-*
  - "*.tar.gz"
  - "*/.*"
  - Makefile
  - pyproject.toml
  - requirements-dev.txt
