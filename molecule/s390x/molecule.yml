---
# `site` on emulated s390x with today's stack and simulated cards: a key file and the ibmca provider.
scenario:
  test_sequence: [create, check, converge, idempotence, verify, destroy]
