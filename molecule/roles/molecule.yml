---
# Each role in a play of its own, with the options that `default` leaves out.
scenario:
  test_sequence: [create, prepare, check, converge, idempotence, verify, destroy]
