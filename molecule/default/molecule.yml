---
# `site` on bare hosts: both tokens, both kinds of key, and an openCryptoki without pkcsstats.
scenario:
  test_sequence: [create, check, converge, idempotence, verify, destroy]
