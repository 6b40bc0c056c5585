---
# Bare hosts that a user's role and real certbot share with the collection. The tests run the guide's play.
scenario:
  test_sequence: [create, converge, verify, destroy]
